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

A PATH is a file, a folder (searched for .yaml, .yml and .json) or - for standard
input. All input is one bundle, in any order: its Services, operators' resources,
Namespaces, IngressClasses, Gateways, ReferenceGrants, issuers and IngressPolicies count.

Exit codes: 0 would be admitted, 1 would be refused, 2 could not tell.`,
		Example: `  usher check deploy/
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
