package mutate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gomodules.xyz/jsonpatch/v2"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
	"ingress-usher.io/usher/internal/owner"
	"ingress-usher.io/usher/internal/policy"
)

// ResourceWrite is a write to an operator's custom resource. Old is nil on CREATE.
type ResourceWrite struct {
	Kind         *kube.Kind
	Object, Old  []byte
	FieldManager string
}

var recordPath = []string{"metadata", "annotations", v1alpha1.AnnotationInjected}

// resourceMutation is one write to a custom resource, under way.
type resourceMutation struct {
	ResourceWrite
	defaulter *owner.Defaulter
	object    document
	next      record
}

// Resource puts the policy's defaults into a custom resource whose Ingress
// cannot take them. It leaves last-applied alone.
func Resource(write ResourceWrite, defaulter *owner.Defaulter, lookup kube.Lookup) (Result, error) {
	m := &resourceMutation{ResourceWrite: write, defaulter: defaulter}
	var meta struct {
		Metadata kube.Meta `json:"metadata"`
	}
	if err := cmp.Or(kube.Decode(write.Object, &meta), kube.Decode(write.Object, &m.object)); err != nil {
		return Result{}, err
	}
	scope, err := policy.ScopeOf(lookup, meta.Metadata.Namespace)
	if err != nil {
		return Result{Warnings: []string{lookupWarning("the policies", err)}}, nil
	}
	before, err := json.Marshal(m.object, kube.JSONOptions)
	if err != nil {
		return Result{}, err
	}
	if err := m.apply(&meta.Metadata, scope, lookup); err != nil {
		return Result{}, err
	}
	after, err := json.Marshal(m.object, kube.JSONOptions)
	if err != nil {
		return Result{}, err
	}
	operations, err := jsonpatch.CreatePatch(before, after)
	if err != nil || len(operations) == 0 {
		return Result{}, err
	}
	sortByPath(operations) // they touch only maps, so any order gives the same result
	return Result{Patch: operations, Changes: []string{changeDefaults}}, nil
}

func (m *resourceMutation) apply(meta *kube.Meta, scope policy.Scope, lookup kube.Lookup) error {
	cr, err := m.read()
	if err != nil {
		return err
	}
	text, _ := m.object.get(recordPath)
	held := recordOf(meta, text, m.Old != nil)
	today := m.Old == nil
	if m.Old != nil {
		var old document
		if err := kube.Decode(m.Old, &old); err != nil {
			return err
		}
		if held == nil {
			text, _ = old.get(recordPath)
			held = recordOf(meta, text, true)
			m.restore(cr, held, old)
		}
		oldCR, err := kube.Read[*owner.CR](m.Kind, m.Old)
		if err != nil {
			return err
		}
		today = scope.For(cmp.Or(cr.Class, scope.Class().Name)).OnUpdate == v1alpha1.OnUpdateSync && m.defaulter.Syncs(cr, oldCR, m.FieldManager)
	}
	m.next.For = identity(meta)
	if held != nil {
		m.next.For = held.For
		m.carry(cr, held, today && m.Old != nil)
	}
	if today {
		if cr, err = m.read(); err != nil {
			return err
		}
		for _, value := range m.defaulter.Defaults(cr, wantedFor(cr, scope, m.Old == nil, lookup)) {
			if value.Pairs {
				m.addPairs(value.Path, value.Value)
			} else if m.object.set(value.Path, value.Value) {
				m.next.Fields.add(pointer(value.Path), value.Value)
			}
		}
	}
	if text := m.next.encode(); text != "" {
		m.object.set(recordPath, text)
	} else if held != nil {
		m.object.remove(recordPath)
	}
	return nil
}

// restore puts back the defaults that a replace dropped together with the record.
func (m *resourceMutation) restore(cr *owner.CR, held *record, old document) {
	if held == nil {
		return
	}
	for at, sum := range held.Fields {
		path := steps(at)
		value, had := old.get(path)
		if _, present := m.object.get(path); len(path) > 0 && had && !present && checksum(value) == sum && m.defaulter.Restorable(cr, path) {
			m.object.set(path, value)
		}
	}
}

// carry keeps the record as it is, so that an operator's update stays unaltered,
// or takes the defaults back for a sync. The class is kept either way.
func (m *resourceMutation) carry(cr *owner.CR, held *record, takeBack bool) {
	m.next.Fields, m.next.Pairs = maps.Clone(held.Fields), maps.Clone(held.Pairs)
	for at, pairs := range held.Pairs {
		if path := steps(at); len(path) > 0 && m.defaulter.Restorable(cr, path) {
			m.addPairs(path, pairs) // every apply resets the field to the user's part
		}
	}
	for at, sum := range held.Fields {
		if path := steps(at); takeBack && len(path) > 0 && path[len(path)-1] != kube.ClassAnnotation {
			delete(m.next.Fields, at)
			if value, present := m.object.get(path); present && checksum(value) == sum {
				m.object.remove(path)
			}
		}
	}
}

// addPairs appends the key=value pairs whose keys a comma-separated field lacks.
func (m *resourceMutation) addPairs(path []string, pairs string) {
	value, _ := m.object.get(path)
	present := map[string]bool{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(value, " ", ""), ",") {
		if key, _, isPair := strings.Cut(pair, "="); isPair {
			present[key] = true
		}
	}
	var added []string
	for pair := range strings.SplitSeq(pairs, ",") {
		if key, _, _ := strings.Cut(pair, "="); !present[key] {
			present[key], added = true, append(added, pair)
		}
	}
	merged := value
	if len(added) > 0 {
		merged = strings.TrimPrefix(strings.TrimSuffix(value, ",")+","+strings.Join(added, ","), ",")
	}
	if merged != value && m.object.set(path, merged) && m.next.Pairs[pointer(path)] == "" {
		m.next.Pairs = map[string]string{pointer(path): pairs}
	}
}

func wantedFor(cr *owner.CR, scope policy.Scope, create bool, lookup kube.Lookup) owner.Wanted {
	class := cmp.Or(cr.Class, scope.Class().Name)
	settings := scope.For(class)
	wanted := owner.Wanted{Annotations: maps.Clone(settings.Annotations), Labels: settings.Labels}
	maps.DeleteFunc(wanted.Annotations, func(key, _ string) bool { return isIssuerAnnotation(key) })
	if create {
		wanted.Class = scope.Class()
	}
	if tls := settings.TLS; tls != nil && tls.SecretName != "" && tls.Redirect != nil {
		// On an error the class name stands in for the IngressClass.
		controller, _ := settings.Dialect(lookup, class, true)
		if key, value := controller.Redirect(*tls.Redirect); key != "" {
			wanted.Redirect = map[string]string{key: value}
		}
	}
	return wanted
}

func (m *resourceMutation) read() (*owner.CR, error) {
	object, err := json.Marshal(m.object, kube.JSONOptions)
	if err != nil {
		return nil, err
	}
	return kube.Read[*owner.CR](m.Kind, object)
}

func pointer(path []string) string {
	var at jsontext.Pointer
	for _, step := range path {
		at = at.AppendToken(step)
	}
	return string(at)
}

func steps(at string) []string { return slices.Collect(jsontext.Pointer(at).Tokens()) }
