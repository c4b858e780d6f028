package controller

import (
	"iter"
	"regexp"
	"strings"
)

// nginxDirectives splits configuration as nginx does, and yields the words of each directive. The words
// keep their quotes. A directive that opens a block ends in "{", and the end of a block is "}" alone.
func nginxDirectives(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var words []string
		for text = strings.TrimLeft(text, nginxSpace); text != ""; text = strings.TrimLeft(text, nginxSpace) {
			switch text[0] {
			case '#':
				_, text, _ = strings.Cut(text, "\n")
			case ';', '{', '}':
				if text[0] != ';' {
					words = append(words, text[:1])
				}
				if len(words) > 0 && !yield(words) {
					return
				}
				words, text = nil, text[1:]
			default:
				length := nginxWordLength(text)
				words = append(words, text[:length])
				text = text[length:]
			}
		}
		if len(words) > 0 {
			yield(words)
		}
	}
}

const nginxSpace = " \t\r\n"

// nginxWordLength measures the word that text starts with. A quote counts only at the start of a word.
func nginxWordLength(text string) int {
	quote := text[0]
	quoted := quote == '"' || quote == '\''
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case quoted:
			if i > 0 && text[i] == quote {
				return i + 1
			}
		case text[i] == '{' && i > 0 && text[i-1] == '$':
			// This brace belongs to a variable.
		case strings.IndexByte(nginxSpace+";{", text[i]) >= 0:
			return i
		}
	}
	return len(text)
}

// addsDirective reports whether text holds more than the one directive that it was meant for. A word alone,
// as after the semicolon in "/cart;jsessionid=1", makes no route.
func addsDirective(text string) bool {
	first := true
	for words := range nginxDirectives(text) {
		if !first && (len(words) > 1 || words[0] == "}") {
			return true
		}
		first = false
	}
	return false
}

const nginxValueFix = "remove the semicolon or brace and what follows it"

// nginxValueInjects is for a value that is pasted as a directive's arguments.
func nginxValueInjects(value string) string {
	return unless(!addsDirective("directive "+value+";"), nginxValueFix)
}

// nginxQuotedInjects is for a value that is pasted between quotes, or in some releases without them.
func nginxQuotedInjects(value string) string {
	adds := addsDirective(`directive "`+value+`";`) || addsDirective(`directive '`+value+`';`)
	return unless(!adds && nginxValueInjects(value) == "", nginxValueFix)
}

var (
	// nginxInert matches what cannot open a block: an escaped character, or a count such as {2,4}.
	nginxInert = regexp.MustCompile(`(?s)\\[^\n]|\{[0-9,]+\}`)
	// nginxOpening matches the end of a location's name, which is bare, in quotes or in a comment, and a directive.
	nginxOpening = regexp.MustCompile(`(?s)[{"\n].*;|"\s*\{`)
)

func nginxPathInjects(path string) string {
	opens := nginxOpening.MatchString(nginxInert.ReplaceAllString(path, "_"))
	return unless(!opens, "remove the quote, brace or line break and the directives after it")
}
