package yamlfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestInputOverTheLimitIsRefusedNotCut(t *testing.T) {
	large := make([]byte, MaxSize+1)
	if data, err := ReadStdin(bytes.NewReader(large[:MaxSize]), "fix"); err != nil || len(data) != MaxSize {
		t.Errorf("at the limit: got %d bytes, %v", len(data), err)
	}
	if _, err := ReadStdin(bytes.NewReader(large), "fix"); err == nil || err.Error() != "standard input is over the limit of 64 MiB; fix" {
		t.Errorf("standard input: got %v", err)
	}
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(path, large, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, "a.yaml"); err == nil || err.Error() != "a.yaml: error: can't read the file: it is over the limit of 64 MiB; split it" {
		t.Errorf("a file: got %v", err)
	}
}
