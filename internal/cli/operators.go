package cli

import (
	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/operator"
)

func operatorsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "operators",
		Short: "List the embedded operator profiles, and the Services that each expects",
		Long: `List the OperatorProfiles that Usher comes with. One of the same name in the
cluster, among the files or under --policy replaces it. The JSON and YAML forms are
manifests, to start your own from.`,
		Example: `  usher operators
  usher operators --output yaml`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := addChoice(command, "output", "o", "output format", "text", "json", "yaml", "markdown")
	command.RunE = func(command *cobra.Command, _ []string) error {
		out, profiles := command.OutOrStdout(), operator.Embedded()
		manifests, err := report.ProfileManifests(profiles)
		switch {
		case err != nil:
			return err
		case format.value == "json":
			return report.WriteList(out, manifests)
		case format.value == "yaml":
			return report.WriteYAML(out, manifests)
		case format.value == "markdown":
			return report.WriteProfilesMarkdown(out, profiles)
		default:
			return report.WriteProfileTable(out, profiles, operator.All().Names())
		}
	}
	return command
}
