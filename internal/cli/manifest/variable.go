package manifest

import (
	"bytes"
	"regexp"
	"strings"
)

// variable matches what is filled in on the way to the cluster: by Flux or envsubst, by Kustomize's vars, by Argo CD's Vault plug-in, and by SOPS.
var variable = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|\$\([A-Z][A-Z0-9_]*\)|<path:[^>]+>|ENC\[AES256_GCM,`)

// HasVariable reports whether text is not yet what will be applied.
func HasVariable(text string) bool {
	return strings.ContainsAny(text, "$<[") && variable.MatchString(text)
}

// HasVariables reports whether any of an object's values is such.
func (o *Object) HasVariables() bool {
	return (bytes.ContainsAny(o.JSON, "$<") || bytes.Contains(o.JSON, []byte("ENC["))) && variable.Match(o.JSON) || bytes.Contains(o.JSON, []byte(`\u003cpath:`))
}
