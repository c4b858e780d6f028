// Package version says which build this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// Set by the linker; see the Makefile.
var version, commit string

// Get returns the version and commit. Without linker flags they come from what
// the Go toolchain recorded.
func Get() (string, string) {
	var recordedVersion, recordedCommit string
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			recordedVersion = info.Main.Version
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				recordedCommit = setting.Value
			}
		}
	}
	return cmp.Or(version, recordedVersion, "dev"), cmp.Or(commit, recordedCommit, "unknown")
}
