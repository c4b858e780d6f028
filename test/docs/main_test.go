// Package docs_test holds the manual to the product: it runs the commands of the
// README, the tutorial and the guides, and follows every link.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"ingress-usher.io/usher/test/driver"
	"ingress-usher.io/usher/test/testbed"
)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	driver.Must(t, err)
	return string(text)
}

// pages returns the files that some patterns match, from the top of the repository.
func pages(t *testing.T, patterns ...string) (files []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(testbed.Path(pattern))
		driver.Must(t, err)
		if len(matches) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		files = append(files, matches...)
	}
	return files
}

// codeBlock gives the language and the text of a fenced block.
var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
