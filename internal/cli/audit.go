package cli

import (
	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/check"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/kube"
)

func auditCommand(outcome *report.Outcome) *cobra.Command {
	in := input{cluster: true}
	var out output
	var class string
	command := &cobra.Command{
		Use:   "audit",
		Short: "Report what the webhook would refuse or change in a live cluster",
		Long: `Read a cluster's Ingresses, Gateway API routes, operators' resources and policies,
and report by namespace and rule which would be refused if they were created today,
and what the webhook would change in them. It only reads, and Usher need not be installed.

With --class it previews a move instead: each Ingress of another class is judged as
if it were updated to this one, which shows what it would lose.

Exit codes: 0 all would be admitted, 1 some would be refused, 2 could not tell.`,
		Example: `  usher audit
  usher audit --policy policy.yaml
  usher audit --class traefik
  usher audit --context prod --namespace shop --output json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			options, err := in.options(command)
			if err != nil {
				return err
			}
			status := &progress{out: command.ErrOrStderr(), enabled: isTerminal(command.ErrOrStderr())}
			options.Cluster.Wide = in.namespace == ""
			options.Cluster.Progress = func(kind *kube.Type, count int) { status.showf("Reading %s: %d", kind.Plural, count) }
			run := check.Audit(options, class, func(done, total int) { status.showf("Checking: %d of %d", done, total) })
			status.clear()
			run.Report.WarningsAsErrors = out.warningsAsErrors
			*outcome = run.Report.Outcome()
			return out.write(command, &run.Report)
		},
	}
	in.addCommonFlags(command)
	command.Flags().StringVarP(&in.namespace, "namespace", "n", "", "audit only this namespace (default all)")
	command.Flags().StringVar(&class, "class", "", "preview moving every Ingress to this class")
	out.addReportFlags(command)
	return command
}
