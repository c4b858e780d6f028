package cli

import (
	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/report"
)

func checkCommand(outcome *report.Outcome) *cobra.Command {
	var in input
	var out output
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Say whether the webhook would admit manifests",
		Long: `Mutate and validate manifests as the webhook would, and report each finding at
its file and line.

A PATH is a file, a folder or - for standard input. In a folder, each kustomization
that no other includes is built and checked as a bundle of its own, as Flux or Argo CD
would deploy it. All other manifests are one bundle, in any order. Chart templates,
hidden folders and what git ignores are passed over.

Exit codes: 0 would be admitted, 1 would be refused, 2 could not tell.`,
		Example: `  usher check .
  helm template shop ./chart | usher check --namespace shop -
  kustomize build overlays/prod | usher check --policy policy.yaml -
  usher check --cluster ingress.yaml
  usher check --output sarif deploy/ > usher.sarif`,
		RunE: func(command *cobra.Command, paths []string) error {
			run, err := in.checkFiles(command, paths)
			if err != nil {
				return err
			}
			run.Report.WarningsAsErrors = out.warningsAsErrors
			*outcome = run.Report.Outcome()
			return out.write(command, &run.Report)
		},
	}
	in.addFileFlags(command)
	out.addReportFlags(command)
	return command
}
