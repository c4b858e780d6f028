package finding

import "ingress-usher.io/usher/internal/variable"

// Gap says why Usher could not judge something in some files. It is no finding, and fails nothing.
type Gap struct {
	Reason *Reason
	// Cause is a sentence about this one case, and By names in a few words what is behind it.
	Cause, By string
}

// Reason is what several gaps have in common. The summary has one line for each.
type Reason struct {
	ID string
	// Noun and What follow the count in that line, as in "2 releases whose chart is not at hand".
	Noun, What string
	// Fix is the way to have them checked.
	Fix string
}

// Because returns a gap of this reason.
func (r *Reason) Because(by, cause string) *Gap { return &Gap{Reason: r, Cause: cause, By: by} }

// UnsetVariable returns the gap for something that rests on one.
func UnsetVariable(what, written string) *Gap {
	reason := VariableUnset
	if written == variable.Generated {
		reason = ParameterUnset
	}
	name := variable.Name(written)
	return reason.Because(name, what+" rests on "+name+", which the files do not give")
}

// The reasons.
var (
	ServiceUnrendered = &Reason{
		ID: "service-unrendered", Noun: "backend", What: "whose Service may come from something that is not rendered",
		Fix: "check with --cluster, or add the Service to services in .usher.yaml",
	}
	NamespaceUndescribed = &Reason{
		ID: "namespace-undescribed", Noun: "backend", What: "in a namespace that has no Service in the files",
		Fix: "check with --cluster, or add the Service to services in .usher.yaml",
	}
	VariableUnset = &Reason{
		ID: "variable-unset", Noun: "object", What: "with a value that the files do not give",
		Fix: "add it to variables in .usher.yaml",
	}
	ParameterUnset = &Reason{
		ID: "parameter-unset", Noun: "object", What: "with a value from an ApplicationSet's generator",
		Fix: GeneratorUnread.Fix,
	}
	KindUnread = &Reason{
		ID: "kind-unread", Noun: "route", What: "of a kind that Usher does not read",
		Fix: "check that kind with its controller's own tools",
	}
	KindForbidden = &Reason{
		ID: "kind-forbidden", Noun: "kind", What: "of route that your role may not read",
		Fix: "allow get and list on it and on its CRD",
	}
	HostCrowded = &Reason{
		ID: "host-crowded", Noun: "host", What: "on which more rules compete for a request than Usher compares",
		Fix: "try its URLs with usher trace",
	}
	SourceElsewhere = &Reason{
		ID: "source-elsewhere", Noun: "source", What: "outside this checkout",
		Fix: "run usher check where those files are",
	}
	ToolNotRun = &Reason{
		ID: "tool-not-run", Noun: "source", What: "for a tool that Usher does not run",
		Fix: "run the tool, and check its output",
	}
	GeneratorUnread = &Reason{
		ID: "generator-unread", Noun: "ApplicationSet", What: "with a generator that the files cannot answer",
		Fix: "save what argocd appset generate prints among the files",
	}
	ChartMissing = &Reason{
		ID: "chart-missing", Noun: "release", What: "whose chart is not at hand",
		Fix: "run usher check --pull, or name a folder of charts with --charts",
	}
	ChartUnrendered = &Reason{
		ID: "chart-unrendered", Noun: "chart", What: "that cannot be rendered from the files alone",
		Fix: "see why with --verbose, and run usher check CHART --values FILE",
	}
	ValuesUnknown = &Reason{
		ID: "values-unknown", Noun: "object", What: "with Helm values that are encrypted or not in the files",
		Fix: "run usher check CHART --values FILE with those values",
	}
)

// MayHideRoutes reports whether what was not checked for this reason may be a route, or hold one.
func (r *Reason) MayHideRoutes() bool {
	return r != ServiceUnrendered && r != NamespaceUndescribed && r != VariableUnset && r != ParameterUnset
}
