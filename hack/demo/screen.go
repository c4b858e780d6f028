package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"ingress-usher.io/usher/test/testbed"
)

// style is the parameter of an ANSI escape sequence.
type style string

const (
	plain  style = "0"
	bold   style = "1"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// screen prints the tour, in colour on a terminal.
type screen struct{ colour bool }

func newScreen() screen {
	return screen{colour: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""}
}

func (s screen) print(style style, text string) {
	if s.colour {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	fmt.Print(text)
}

func (s screen) heading(text string) { s.print(cyan, "\n"+text) }

func (s screen) command(line string) { s.print(bold, "$ "+line+"\n") }

func (s screen) output(result testbed.Result) {
	s.print(yellow, result.Stderr)
	s.print(plain, result.Stdout)
}

// diff cuts long lines, as last-applied holds a whole manifest on one.
func (s screen) diff(unified string) {
	const width = 110
	for line := range strings.Lines(unified) {
		if len(line) > width {
			line = line[:width-4] + "...\n"
		}
		switch line[0] {
		case '-':
			s.print(red, line)
		case '+':
			s.print(green, line)
		default:
			s.print(plain, line)
		}
	}
}
