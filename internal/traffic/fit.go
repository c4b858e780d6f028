package traffic

import (
	"net/http"
	"net/url"
	"strings"

	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/route"
	"ingress-usher.io/usher/internal/variable"
)

// fit says whether a request meets a test. The zero value is no.
type fit struct {
	possible bool
	// doubt says why Usher cannot tell.
	doubt string
}

func maybe(doubt string) fit { return fit{true, doubt} }

func (f fit) and(other fit) fit {
	if !other.possible || f.possible && f.doubt == "" {
		return other
	}
	return f
}

// pathKind is the way in which a path is compared.
type pathKind uint8

const (
	// startsWith compares characters: "/a" takes "/ab".
	startsWith pathKind = iota
	// bySegments takes "/a" and "/a/b", but not "/ab".
	bySegments
	equals
	// byPattern runs a regular expression as it is.
	byPattern
	// byLoosePattern is for one that an implementation may or may not hold against the whole path.
	byLoosePattern
	// byController is for a path whose meaning Usher does not know.
	byController
)

// pathTest says which paths a rule takes. The zero value takes all.
type pathTest struct {
	kind pathKind
	// start is the text with which each of them starts, in any case. For the first three kinds it is the whole path.
	start   string
	pattern *pattern
	// unset is a variable in the path that the files do not give.
	unset string
}

func plainPath(kind pathKind, path string) pathTest {
	if unset := variable.First(path); unset != "" {
		start, _, _ := strings.Cut(path, unset)
		return pathTest{kind: byController, start: start, unset: unset}
	}
	if kind == bySegments && path == "/" {
		kind = startsWith
	}
	return pathTest{kind: kind, start: path}
}

// pathPattern takes the flags, such as "(?i)", apart from the pattern.
func pathPattern(flags, text string) pathTest {
	test := pathTest{kind: byPattern, pattern: newPattern(flags + text), unset: variable.First(text)}
	if strings.HasPrefix(text, "^") {
		test.start = literalStart(text)
	}
	return test
}

func (t *pathTest) isPlain() bool { return t.kind <= equals }

// test expects a path that has the test's start, in some case.
func (t *pathTest) test(path string) fit {
	rest, starts := strings.CutPrefix(path, t.start)
	if t.unset != "" {
		return maybe(unsetDoubt("its path", t.unset))
	}
	switch t.kind {
	case startsWith:
		return fit{possible: starts}
	case bySegments:
		return fit{possible: starts && (rest == "" || rest[0] == '/')}
	case equals:
		return fit{possible: path == t.start}
	case byPattern:
		return t.pattern.test(path)
	case byLoosePattern:
		return t.pattern.testLoosely(path)
	default:
		if path == t.start && t.pattern == nil {
			return fit{possible: true}
		}
		return maybe("its path is ImplementationSpecific, and Usher does not know how this controller reads one")
	}
}

func unsetDoubt(what, unset string) string {
	return what + " has " + variable.Name(unset) + ", which the files do not give"
}

const unreadablePattern = "Usher cannot run its pattern, which is too large or not in the syntax of RE2"

func (p *pattern) test(text string) fit {
	if p.compiled() == nil {
		return maybe(unreadablePattern)
	}
	return fit{possible: p.compiled().MatchString(text)}
}

// testLoosely is sure only where it makes no difference whether the pattern must match the whole text.
func (p *pattern) testLoosely(text string) fit {
	found := p.test(text)
	if found.possible && found.doubt == "" && !p.matchesAllOf(text) {
		return maybe("its pattern matches only a part of " + finding.Quote(text) + ", on which implementations differ")
	}
	return found
}

// condition is one of a route's, ready to be tested.
type condition struct {
	route.Condition
	// pattern is nil for a plain value.
	pattern *pattern
	// isTraefiks is set for one of an IngressRoute.
	isTraefiks bool
}

func newConditions(written route.Conditions) []condition {
	conditions := make([]condition, len(written))
	for i, each := range written {
		conditions[i].Condition = each
		if each.IsPattern {
			conditions[i].pattern = newPattern(each.Value)
		}
	}
	return conditions
}

// valuesIn returns what a request has of the condition's subject.
func (c *condition) valuesIn(request *Request) []string {
	switch {
	case c.On == route.HostName || c.On == route.Header && c.Name == "host" && !c.isTraefiks:
		return []string{request.Host}
	case c.On == route.RequestPath:
		return []string{request.Path}
	case c.On == route.Header:
		return request.Header.Values(c.Name)
	case c.On == route.Parameter:
		query, _ := url.ParseQuery(request.Query) // it returns the pairs that are sound
		return query[c.Name]
	default:
		return []string{request.Verb()}
	}
}

func (c *condition) test(request *Request) fit {
	if c.isTraefiks {
		return c.testAsTraefik(request)
	}
	values := c.valuesIn(request)
	switch unset := variable.First(c.Value); {
	case len(values) == 0:
		return fit{}
	case len(values) > 1:
		return maybe("the request repeats the " + string(c.On) + " " + c.Name + ", on which implementations differ")
	case c.pattern != nil:
		return c.pattern.testLoosely(values[0])
	case unset != "" && values[0] != c.Value:
		return maybe(unsetDoubt("its "+string(c.On), unset))
	default:
		return fit{possible: values[0] == c.Value}
	}
}

// meet returns a request that also meets the condition, as far as Usher can make one.
func (c *condition) meet(request Request) Request {
	if !c.Negated {
		return c.give(request)
	}
	if c.On == route.Method && c.Value == request.Verb() {
		request.Method = http.MethodPut
	}
	return request
}

// give returns the request with the condition's value, whether that is wanted or negated.
func (c *condition) give(request Request) Request {
	value := c.Value
	if c.pattern != nil && len(c.pattern.examples()) > 0 {
		value = c.pattern.examples()[0]
	}
	switch c.On {
	case route.Method:
		request.Method = strings.ToUpper(value)
	case route.Header:
		request = request.withHeader(c.Name, value)
	case route.Parameter:
		query, _ := url.ParseQuery(request.Query) // it returns the pairs that are sound
		query.Set(c.Name, value)
		request.Query = query.Encode()
	case route.RequestPath:
		request.Path = tidy(value)
	}
	return request
}
