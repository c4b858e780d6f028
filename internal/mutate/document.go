package mutate

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// document is a custom resource of any shape.
type document map[string]any

func (d document) get(path []string) (string, bool) {
	value, found, _ := unstructured.NestedString(d, path...)
	return value, found
}

func (d document) remove(path []string) { unstructured.RemoveNestedField(d, path...) }

// set makes the maps on the way, also where one is null, and reports false when
// something else stands there.
func (d document) set(path []string, value string) bool {
	parent := map[string]any(d)
	for _, step := range path[:len(path)-1] {
		if parent[step] == nil {
			parent[step] = map[string]any{}
		}
		child, isMap := parent[step].(map[string]any)
		if !isMap {
			return false
		}
		parent = child
	}
	parent[path[len(path)-1]] = value
	return true
}
