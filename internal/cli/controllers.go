package cli

import (
	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/controller"
)

func controllersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "controllers",
		Short:             "List the ingress controllers that Usher knows, and what it knows of each",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := addChoice(command, "output", "o", "output format", "text", "markdown")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if format.value == "markdown" {
			return report.WriteControllersMarkdown(command.OutOrStdout(), controller.All())
		}
		return report.WriteControllers(command.OutOrStdout(), controller.All())
	}
	return command
}
