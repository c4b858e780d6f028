package manifest_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/internal/cli/manifest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLoadReadsEachManifestFileOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"app/a.yaml", "app/B.YML", "app/.hidden/c.json", "app/notes.txt", "app/.git/d.yaml",
		"app/templates/e.yaml", "app/sub/f.yaml", "app/sub/skip.yaml", "elsewhere/g.yaml", "named.txt",
	} {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(service), 0o600))
	}
	must(t, os.Symlink("..", "app/sub/loop"))
	must(t, os.Symlink("../elsewhere", "app/link"))
	loader := manifest.Loader{Stdin: strings.NewReader(service), Exclude: []string{"templates", "./app/*/skip.yaml"}}
	set := loader.Load("app/", "./app/a.yaml", "named.txt", "-", "-")
	var got []string
	for _, object := range set.Objects {
		got = append(got, object.File())
	}
	want := []string{"app/B.YML", "app/a.yaml", "app/link/g.yaml", "app/sub/f.yaml", "named.txt", "<stdin>"}
	if !slices.Equal(got, want) || len(set.Problems) > 0 {
		t.Errorf("got %q and problems %+v, want %q", got, set.Problems, want)
	}
}

func TestLoadNamesWhatItCannotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("gone", "dangling.yaml"))
	must(t, os.WriteFile("huge.yaml", nil, 0o600))
	must(t, os.Truncate("huge.yaml", manifest.MaxFileBytes+1))
	var got []string
	for _, problem := range new(manifest.Loader).Load(".", "absent").Problems {
		got = append(got, problem.String()+" "+problem.Message)
	}
	want := []string{
		"dangling.yaml cannot be read: no such file or directory",
		"absent cannot be read: no such file or directory",
		"huge.yaml cannot be read: it is larger than the limit of 256 MiB; split it",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
