// Package project writes the throwaway Go projects that tests run rbacgen on.
package project

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"
)

const defaultGoMod = "module example.com/demo\n\ngo 1.26.0\n"

// New unpacks a txtar archive into a temporary folder and returns the folder.
// Unless the archive has a go.mod, the project is the module example.com/demo.
func New(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	WriteFile(t, dir, "go.mod", defaultGoMod)
	Add(t, dir, archive)
	return dir
}

// Add unpacks a txtar archive into dir, replacing files of the same name.
func Add(t testing.TB, dir, archive string) {
	t.Helper()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		WriteFile(t, dir, file.Name, string(file.Data))
	}
}

// WriteFile writes the file with the slash-separated name under dir, creating
// its folders, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
