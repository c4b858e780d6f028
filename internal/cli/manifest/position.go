package manifest

import (
	"bytes"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
)

// source is a document prepared for finding places in it.
type source struct {
	document *document
	lines    [][]rune
	// root is nil when the document has not been parsed, or cannot be.
	root *yaml.Node
}

func (d *document) unparsed() *source {
	s := &source{document: d}
	for line := range bytes.SplitSeq(bytes.TrimSuffix(d.text, []byte("\n")), []byte("\n")) {
		s.lines = append(s.lines, bytes.Runes(line))
	}
	return s
}

func (d *document) parse() *source {
	s := d.unparsed()
	var top yaml.Node
	if yaml.Unmarshal(d.text, &top) == nil && len(top.Content) > 0 {
		s.root = top.Content[0]
	}
	return s
}

// position turns a line and column of the document into a place in the file.
func (s *source) position(line, column int) Position {
	const excerptWidth = 160
	line = min(max(line, 1), len(s.lines))
	text := s.lines[line-1]
	caret := min(max(column-1, 0), len(text))
	start := max(0, min(caret-excerptWidth/2, len(text)-excerptWidth))
	position := Position{
		File: s.document.file, Line: s.document.line + line - 1, Column: caret + 1,
		Excerpt: string(text[start:min(start+excerptWidth, len(text))]), Caret: caret - start,
	}
	if line == 1 {
		position.Column += s.document.indent
	}
	return position
}

func (d *document) problemAt(line, column int, message string) Problem {
	return Problem{d.unparsed().position(line, column), message}
}

func (d *document) problemAtOffset(offset int, message string) Problem {
	before := d.text[:max(offset, 0)]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return d.problemAt(bytes.Count(before, []byte("\n"))+1, column, message)
}
