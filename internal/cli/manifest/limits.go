package manifest

import (
	"fmt"

	yaml "go.yaml.in/yaml/v3"
)

// Limits on input. The API server stores no object above 1.5 MiB; the room
// beyond that is for lists and streams.
const (
	MaxFileBytes     = 256 << 20
	MaxDocumentBytes = 64 << 20
	// MaxDepth bounds nested maps and lists. Large CRDs reach about 50.
	MaxDepth = 200
	// MaxAliasBytes bounds what the aliases of one document add to it.
	MaxAliasBytes = 4 << 20
)

// nodeBytes is charged for each node, so that empty ones are not free.
const nodeBytes = 8

func tooDeepMessage() string {
	return fmt.Sprintf("maps and lists are nested deeper than the limit of %d levels", MaxDepth)
}

// tooDeep reports whether valid JSON nests beyond MaxDepth.
func tooDeep(data []byte) bool {
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}

// expansion measures aliases without expanding them.
type expansion struct {
	// sizes holds each finished anchor, so an alias to one that is absent is a cycle.
	sizes map[*yaml.Node]int
	added int
	// culprit is the alias that went over the limit.
	culprit *yaml.Node
}

// excessiveAlias returns the alias at which a document outgrows MaxAliasBytes, or nil.
func excessiveAlias(root *yaml.Node) *yaml.Node {
	e := expansion{sizes: map[*yaml.Node]int{}}
	e.measure(root)
	return e.culprit
}

func (e *expansion) measure(node *yaml.Node) int {
	if e.culprit != nil {
		return 0
	}
	if node.Kind == yaml.AliasNode {
		size, finished := e.sizes[node.Alias]
		if e.added += size; !finished || e.added > MaxAliasBytes {
			e.culprit = node
		}
		return size
	}
	size := nodeBytes + len(node.Value)
	for _, child := range node.Content {
		size += e.measure(child)
	}
	if node.Anchor != "" {
		e.sizes[node] = size
	}
	return size
}
