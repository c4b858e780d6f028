package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"ingress-usher.io/usher/internal/cli/check"
	"ingress-usher.io/usher/internal/cli/publish"
	"ingress-usher.io/usher/internal/cli/report"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

func auditCommand(outcome *report.Outcome) *cobra.Command {
	in := input{cluster: true}
	var out output
	var class string
	var publishes bool
	command := &cobra.Command{
		Use:   "audit",
		Short: "Report what the webhook would refuse or change in a live cluster",
		Long: `Read a cluster's Ingresses, Gateway API routes, operators' resources and policies,
and report by namespace and rule which would be refused if they were created today,
and what the webhook would change in them. Usher need not be installed.

With --class it previews a move instead. All Ingresses of other classes are judged as
if they were updated to this one together, and it lists the requests that would get
another answer, as "usher diff" does.

It only reads, unless --publish has it write the findings as OpenReports Reports.

Exit codes: 0 all would be admitted, 1 some would be refused or there is a change in
--fail-on, 2 could not tell. With --publish: 0 published, whatever was found, 2 not.`,
		Example: `  usher audit
  usher audit --policy policy.yaml
  usher audit --class traefik --fail-on opened,removed
  usher audit --publish
  usher audit --context prod --namespace shop --output json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			if class == "" && len(out.options.FailOn) > 0 {
				return errors.New("--fail-on is about the traffic of a move, so it needs --class")
			}
			if err := out.checkFailOn(); err != nil {
				return err
			}
			replacesReports := publishes || out.format.value == "report"
			// The last repair must still remove the last Report.
			in.allowEmpty = replacesReports
			options, err := in.options(command)
			if err != nil {
				return err
			}
			options.EveryKind = replacesReports
			status := newProgress(command)
			options.Cluster.Wide = in.namespace == ""
			options.Cluster.Progress = func(kind *kube.Type, count int) {
				status.showf("Reading %s: %d", kind.Plural, count)
			}
			move := check.Move{Class: class, Limit: maxRivals}
			run := check.Audit(options, move, func(done, total int) {
				status.showf("Checking: %d of %d", done, total)
			})
			status.clear()
			run.Report.Options = out.options
			*outcome = run.Report.Outcome()
			if err := out.write(command, &run.Report); err != nil || !publishes {
				return err
			}
			if *outcome == report.Undecided {
				return errors.New("nothing was published, as the audit is incomplete")
			}
			*outcome = report.Admitted
			return publishReports(command, &in, &run.Report)
		},
	}
	in.addCommonFlags(command)
	command.Flags().StringVarP(&in.namespace, "namespace", "n", "", "audit only this namespace (default all)")
	command.Flags().StringVar(&class, "class", "", "preview moving every Ingress to this class")
	command.Flags().BoolVar(&publishes, "publish", false,
		"write the findings to the cluster as Reports, in place of Usher's earlier ones")
	out.addReportFlags(command, "report")
	out.addFailOnFlag(command)
	command.MarkFlagsMutuallyExclusive("publish", "class")
	command.MarkFlagsMutuallyExclusive("publish", "warnings-as-errors")
	return command
}

func publishReports(command *cobra.Command, in *input, r *report.Report) error {
	reports, err := r.OpenReports(time.Now())
	if err != nil {
		return err
	}
	removed, err := publish.Reports(command.Context(), in.config, in.namespace, reports)
	if err == nil {
		command.PrintErrf("Published %s, and removed %d.\n", finding.Count(len(reports), "Report"), removed)
	}
	return err
}
