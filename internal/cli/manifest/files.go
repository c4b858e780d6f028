package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// StdinName stands for standard input in positions.
const StdinName = "<stdin>"

// Loader reads files and folders. It reads each file once, however many paths
// and calls lead to it.
type Loader struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude holds filepath.Match patterns for the names or paths of entries to
	// leave out of folders.
	Exclude []string

	seen map[string]bool
}

// Load reads files of any name, and the YAML and JSON files below folders.
// Objects come in the order of the paths, and by name within a folder.
func (l *Loader) Load(paths ...string) Set {
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	walk := walk{Loader: l}
	for _, path := range paths {
		if path != "-" {
			walk.visit(filepath.Clean(path), true)
		} else if l.firstVisit(StdinName) {
			walk.read(StdinName, l.Stdin, 0)
		}
	}
	set := Parse(walk.files...)
	set.Problems = append(walk.problems, set.Problems...)
	return set
}

// Unseen returns the part of another loader's set that comes from files that this one has not read.
func (l *Loader) Unseen(set Set) Set {
	return Set{
		Objects:  slices.DeleteFunc(slices.Clone(set.Objects), func(o *Object) bool { return l.seen[realPath(o.File())] }),
		Problems: slices.DeleteFunc(slices.Clone(set.Problems), func(p Problem) bool { return l.seen[realPath(p.File)] }),
	}
}

func (l *Loader) firstVisit(identity string) bool {
	first := !l.seen[identity]
	l.seen[identity] = true
	return first
}

func (l *Loader) excludes(path string) bool {
	name := filepath.Base(path)
	return name == ".git" || name == "node_modules" || slices.ContainsFunc(l.Exclude, func(pattern string) bool {
		byName, _ := filepath.Match(filepath.Clean(pattern), name)
		byPath, _ := filepath.Match(filepath.Clean(pattern), path)
		return byName || byPath
	})
}

type walk struct {
	*Loader
	files    []File
	problems []Problem
}

// visit follows symbolic links. A named path may also be a pipe, as from <(helm template).
func (w *walk) visit(path string, named bool) {
	wanted := named || hasManifestExtension(path)
	info, err := os.Stat(path)
	switch {
	case err != nil && wanted:
		w.fail(path, err)
	case err != nil:
	case info.IsDir():
		w.visitFolder(path)
	case wanted && (named || info.Mode().IsRegular()) && w.firstVisit(realPath(path)):
		file, err := os.Open(path)
		if err != nil {
			w.fail(path, err)
			return
		}
		w.read(path, file, info.Size())
		_ = file.Close()
	}
}

func (w *walk) visitFolder(path string) {
	if !w.firstVisit(realPath(path)) {
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		w.fail(path, err)
	}
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); !w.excludes(child) {
			w.visit(child, false)
		}
	}
}

func (w *walk) read(name string, source io.Reader, size int64) {
	if size <= MaxFileBytes {
		data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		var err error
		if size, err = data.ReadFrom(io.LimitReader(source, MaxFileBytes+1)); err != nil {
			w.fail(name, err)
			return
		}
		if size <= MaxFileBytes {
			w.files = append(w.files, File{Name: name, Data: data.Bytes()})
			return
		}
	}
	w.fail(name, fmt.Errorf("it is larger than the limit of %d MiB; split it", MaxFileBytes>>20))
}

func (w *walk) fail(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	w.problems = append(w.problems, Problem{Position{File: path}, "cannot be read: " + err.Error()})
}

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
