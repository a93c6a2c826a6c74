package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rbacgen/rbacgen/internal/diag"
	"github.com/rbacgen/rbacgen/internal/load"
)

const (
	tempPrefix = ".rbacgen-"
	tempSuffix = ".tmp"
	// abandoned is the age at which a temporary file can't be a live run's.
	abandoned = time.Minute
)

// Write makes the disk match the plan: [Plan.Changes], then [Apply].
func (p Plan) Write(dir string, force bool) error {
	changes, err := p.Changes(dir, force)
	if err != nil {
		return err
	}
	return Apply(dir, changes)
}

// Apply makes the changes. It first writes every new file beside its place,
// then renames them, so a full disk changes nothing and a kill leaves each file
// whole. If a rename fails, the earlier ones are undone. Errors name files
// relative to dir.
func Apply(dir string, changes []Change) error {
	t := transaction{}
	defer t.cleanUp()
	fail := func(c Change, err error) error {
		var findings diag.List
		findings.Errorf(diag.Position{File: load.Rel(dir, c.Path)}, "can't write the file: %v", cause(err))
		findings.Add(t.undo())
		return findings
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Action == Keep })
	steps := make([]step, len(changes))
	for i, c := range changes {
		var err error
		if steps[i], err = t.prepare(c); err != nil {
			return fail(c, err)
		}
	}
	for i, s := range steps {
		if err := s.do(); err != nil {
			return fail(changes[i], err)
		}
		t.done = append(t.done, s)
	}
	t.folders = nil
	return nil
}

// A step is one change with its bytes on disk: the new ones, and the old ones
// for undoing it without needing more space. Either may be "".
type step struct{ path, staged, backup string }

func (s step) do() error { return replace(s.path, s.staged) }

// replace renames source over path, or removes path if there is no source.
func replace(path, source string) error {
	if source != "" {
		return os.Rename(source, path)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

type transaction struct {
	temps   []string
	folders []string // that it created, parents first
	done    []step
}

func (t *transaction) prepare(c Change) (step, error) {
	s := step{path: c.Path}
	if err := t.makeFolder(filepath.Dir(c.Path)); err != nil {
		return s, err
	}
	staging := cmp.Or(c.Staging, filepath.Dir(c.Path))
	var (
		mode fs.FileMode
		err  error
	)
	if c.Action != Create {
		if info, err := os.Lstat(c.Path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			// Write through the link, and leave it a link.
			s.path, _ = filepath.EvalSymlinks(c.Path)
			staging = filepath.Dir(s.path)
		}
		if info, err := os.Stat(s.path); err == nil {
			mode = info.Mode().Perm()
		}
		if s.backup, err = t.stage(staging, c.Old, mode); err != nil {
			return s, err
		}
	}
	if c.Action != Remove {
		s.staged, err = t.stage(staging, c.Data, mode)
	}
	return s, err
}

func (t *transaction) makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	t.folders = append(t.folders, path)
	return nil
}

// stage writes a temporary file. A mode of 0 leaves the mode to the umask.
func (t *transaction) stage(folder string, data []byte, mode fs.FileMode) (string, error) {
	removeAbandoned(folder)
	path := filepath.Join(folder, tempPrefix+rand.Text()+tempSuffix)
	t.temps = append(t.temps, path)
	if err := os.WriteFile(path, data, 0o666); err != nil || mode == 0 {
		return path, err
	}
	return path, os.Chmod(path, mode)
}

func (t *transaction) undo() error {
	var errs []error
	for _, s := range slices.Backward(t.done) {
		errs = append(errs, replace(s.path, s.backup))
	}
	return errors.Join(errs...)
}

// cleanUp ignores errors: most of the files were renamed, and a folder may be in use.
func (t *transaction) cleanUp() {
	for _, path := range t.temps {
		_ = os.Remove(path)
	}
	for _, path := range slices.Backward(t.folders) {
		_ = os.Remove(path)
	}
}

// removeAbandoned removes what a killed run left, as far as it can.
func removeAbandoned(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix) || !strings.HasSuffix(entry.Name(), tempSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
