package operator

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/client-go/util/jsonpath"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// maxNames bounds the Services that one template gives for one resource.
const maxNames = 256

const resourceName = ".metadata.name"

// Template is a Service's name as a JSONPath template. It leads from a resource
// to names, and from a name back to the values that would give it.
type Template struct {
	Text string
	path *jsonpath.JSONPath
	// fields are the expressions.
	fields []string
	// pattern has a group for each field. It is compiled when first needed, and most never are.
	pattern func() *regexp.Regexp
	// placeholders are by their position among the template's parts.
	placeholders map[int]*placeholder
	// words are those of the fixed text.
	words []string
	// prefix and suffix are the fixed text at its ends, which rules out most names far sooner than the pattern.
	prefix, suffix string
}

var fixedText = regexp.MustCompile(`^[-a-z0-9]*$`)

// ParseTemplate says in its error what is wrong with the text.
func ParseTemplate(text string) (*Template, error) {
	parsed, err := jsonpath.Parse("", text)
	if err != nil {
		return nil, fmt.Errorf("it is no JSONPath template: %s", finding.Plain(err.Error()))
	}
	t := &Template{Text: text, path: jsonpath.New("").AllowMissingKeys(true), placeholders: map[int]*placeholder{}}
	var pattern, example strings.Builder
	for i, node := range parsed.Root.Nodes {
		if open := placeholderOf(node); open != nil {
			t.placeholders[i], t.suffix = open, ""
			pattern.WriteString(open.pattern)
			example.WriteString("a")
			continue
		}
		list, isAction := node.(*jsonpath.ListNode)
		if isAction && len(list.Nodes) == 1 && list.Nodes[0].Type() == jsonpath.NodeText {
			node = list.Nodes[0] // a quoted string
		}
		if fixed, isText := node.(*jsonpath.TextNode); isText {
			if !fixedText.MatchString(fixed.Text) {
				return nil, fmt.Errorf(`%s cannot be part of a Service's name; use lower-case letters, `+
					`digits and "-", and put a field in braces`, finding.Quote(fixed.Text))
			}
			pattern.WriteString(fixed.Text)
			example.WriteString(fixed.Text)
			t.suffix += fixed.Text
			if t.isFixed() {
				t.prefix = t.suffix
			}
			t.words = append(t.words, strings.FieldsFunc(fixed.Text, func(r rune) bool { return r == '-' })...)
			continue
		}
		field, err := describe(node)
		if err != nil {
			return nil, err
		}
		t.fields = append(t.fields, field)
		t.suffix = ""
		pattern.WriteString("([a-z0-9](?:.*[a-z0-9])?)")
		example.WriteString("a")
	}
	if !kube.IsName(example.String()) {
		return nil, errors.New(`it can give no Service name, which has 1 to 63 characters and no "-" at either end`)
	}
	t.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + pattern.String() + "$") })
	return t, t.path.Parse(withoutPlaceholders(text))
}

func (t *Template) hasPlaceholders() bool { return len(t.placeholders) > 0 }

// isFixed reports whether the template has nothing but fixed text.
func (t *Template) isFixed() bool { return len(t.fields) == 0 && !t.hasPlaceholders() }

// describe renders an expression, and refuses those whose cost has no bound or that name no field.
func describe(node jsonpath.Node) (string, error) {
	switch typed := node.(type) {
	case *jsonpath.ListNode:
		var text string
		for _, step := range typed.Nodes {
			part, err := describe(step)
			if err != nil {
				return "", err
			}
			text += part
		}
		if strings.Trim(text, ".") == "" {
			return "", errors.New("an expression names no field; write one such as {.metadata.name}")
		}
		return text, nil
	case *jsonpath.FieldNode:
		return "." + typed.Value, nil
	case *jsonpath.WildcardNode:
		return ".*", nil
	case *jsonpath.ArrayNode:
		return "[*]", nil
	case *jsonpath.FilterNode:
		for _, side := range slices.Concat(typed.Left.Nodes, typed.Right.Nodes) {
			if !slices.Contains([]jsonpath.NodeType{
				jsonpath.NodeField, jsonpath.NodeText, jsonpath.NodeInt, jsonpath.NodeFloat, jsonpath.NodeBool,
			}, side.Type()) {
				return "", errors.New("a filter may only compare a field with a value")
			}
		}
		return "[*]", nil
	case *jsonpath.IdentifierNode:
		return "", fmt.Errorf(`%s is not a field; start a field with ".", and use [*] for each item of a list`,
			finding.Quote(typed.Name))
	case *jsonpath.RecursiveNode:
		return "", errors.New(`".." would search the whole resource; write the field's path`)
	default:
		return "", errors.New("an expression may only have fields, indexes, [*] and filters; " +
			"use an entry of its own for each further name")
	}
}

// expand returns the valid Service names that a resource gives. whole is false when there were more than maxNames.
func (t *Template) expand(resource map[string]any) (names []string, whole bool) {
	parts, err := t.path.FindResults(resource)
	if err != nil {
		return nil, true // a list is expected where the resource has none
	}
	names, whole = []string{""}, true
	for _, part := range parts {
		var longer []string
		for _, value := range scalars(part) {
			for _, name := range names {
				if len(longer) == maxNames {
					whole = false
					break
				}
				longer = append(longer, name+value)
			}
		}
		names = longer
	}
	return slices.DeleteFunc(names, func(name string) bool { return !kube.IsName(name) }), whole
}

// patternFor is expand for a template with placeholders. The pattern is nil where the resource gives no name.
func (t *Template) patternFor(resource map[string]any) (pattern namePattern, whole bool) {
	parts, err := t.path.FindResults(resource)
	if err != nil {
		return nil, true // a list is expected where the resource has none
	}
	kept := 0
	for i, part := range parts {
		texts := scalars(part)
		if len(texts) == 0 {
			return nil, true
		}
		kept += len(texts)
		pattern = append(pattern, namePart{placeholder: t.placeholders[i], texts: texts})
	}
	if kept > maxNames {
		return nil, false
	}
	return pattern, true
}

// scalars returns, each once, the values that are short enough for a name.
func scalars(values []reflect.Value) []string {
	var texts []string
	seen := map[string]bool{"": true}
	for _, value := range values {
		var text string
		switch typed := value.Interface().(type) {
		case string:
			text = typed
		case float64:
			text = strconv.FormatFloat(typed, 'f', -1, 64)
		}
		if len(text) <= 63 && !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}

// Matches reports whether some resource could give the name.
func (t *Template) Matches(name string) bool {
	if !strings.HasSuffix(name, t.suffix) || !strings.HasPrefix(name, t.prefix) {
		return false
	}
	// Most templates have one field, and many no fixed text. Each denial tries them all.
	if len(t.fields) == 1 && !t.hasPlaceholders() && len(name) > len(t.prefix)+len(t.suffix) {
		return isAlphanumeric(name[len(t.prefix)]) && isAlphanumeric(name[len(name)-len(t.suffix)-1]) &&
			!strings.Contains(name, "\n")
	}
	return !slices.ContainsFunc(t.words, func(word string) bool { return !strings.Contains(name, word) }) &&
		t.pattern().MatchString(name)
}

func isAlphanumeric(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

// cause says which resource would give a name that matches, as in `named "logs"`.
func (t *Template) cause(name string) string {
	values := t.pattern().FindStringSubmatch(name)[1:]
	if i := slices.Index(t.fields, resourceName); i >= 0 {
		return " named " + finding.Quote(values[i])
	}
	if len(values) > 0 {
		return " with " + finding.Quote(values[0]) + " in " + finding.Plain(t.fields[0])
	}
	return ""
}

// commonWords are in the names of so many Services that they point to no operator.
var commonWords = []string{
	"admin", "api", "app", "backend", "collector", "console", "dashboard", "dashboards", "frontend", "gateway", "grpc",
	"headless",
	"http", "https", "metrics", "proxy", "query", "rest", "server", "service", "svc", "ui", "web", "worker",
}

// Distinctive reports whether the fixed text alone makes a match meaningful. That
// takes a fixed name, or an uncommon word that is not a lone abbreviation.
func (t *Template) Distinctive() bool {
	return t.isFixed() || slices.ContainsFunc(t.words, func(word string) bool {
		return !slices.Contains(commonWords, word) && (len(word) > 2 || len(t.words) > 1)
	})
}
