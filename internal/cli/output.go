package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/traffic"
)

// output holds the flags that say how to report.
type output struct {
	format, color *choice
	options       report.Options
}

func (o *output) addFormatFlags(command *cobra.Command, formats ...string) {
	o.format = addChoice(command, "output", "o", "output format", formats...)
	o.color = addChoice(command, "color", "", "when to use colour", "auto", "always", "never")
}

func (o *output) addFlags(command *cobra.Command, formats ...string) {
	o.addFormatFlags(command, formats...)
	flags := command.Flags()
	flags.BoolVar(&o.options.WarningsAsErrors, "warnings-as-errors", false, "exit 1 on warnings too")
	flags.BoolVar(&o.options.Strict, "strict", false, "exit 2 if anything could not be checked")
	flags.BoolVarP(&o.options.Verbose, "verbose", "v", false,
		"list the notes, and each thing that could not be checked")
}

func (o *output) addReportFlags(command *cobra.Command, more ...string) {
	o.addFlags(command, append([]string{"text", "json", "sarif", "github", "junit", "gitlab", "codequality"},
		more...)...)
}

func (o *output) addFailOnFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&o.options.FailOn, "fail-on", nil,
		"exit 1 on these `changes` in traffic: opened, plaintext, removed, moved, added")
}

func (o *output) checkFailOn() error {
	for _, kind := range o.options.FailOn {
		if !slices.Contains(traffic.ChangeKinds(), traffic.ChangeKind(kind)) {
			return fmt.Errorf("--fail-on %s is no change; choose from opened, plaintext, removed, moved and added",
				finding.Quote(kind))
		}
	}
	return nil
}

func (o *output) colorFor(stream io.Writer) report.Color {
	if o.color.value == "auto" {
		return report.Color(isTerminal(stream) && os.Getenv("NO_COLOR") == "")
	}
	return o.color.value == "always"
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// write reports in the chosen format. Errors also go to standard error, where
// they are seen when the report goes to a file.
func (o *output) write(command *cobra.Command, r *report.Report) error {
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	var err error
	switch o.format.value {
	case "json":
		err = r.WriteJSON(stdout)
	case "sarif":
		err = r.WriteSARIF(stdout)
	case "junit":
		err = r.WriteJUnit(stdout)
	case "gitlab", "codequality":
		err = r.WriteCodeQuality(stdout)
	case "report":
		// Applied, a part of the findings would replace all of them.
		if r.Outcome() != report.Undecided {
			err = r.WriteOpenReports(stdout)
		}
	case "github":
		err = r.WriteGitHub(stdout)
	default:
		return o.writeText(r, stdout, stderr)
	}
	return errors.Join(err, r.WriteErrors(stderr, o.colorFor(stderr)))
}

func (o *output) writeText(r *report.Report, stdout, stderr io.Writer) error {
	err := errors.Join(r.WriteText(stdout, o.colorFor(stdout)), r.WriteErrors(stderr, o.colorFor(stderr)))
	if err != nil {
		return err
	}
	return r.WriteSummary(stdout, o.colorFor(stdout))
}
