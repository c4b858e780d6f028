package repository

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

// kustomization is a kustomization with all that it refers to looked up.
type kustomization struct {
	// folder is real, and file is the text that it was read from, if any.
	folder string
	file   manifest.File
	spec   types.Kustomization
	// err is set for one that cannot be read.
	err error

	// files are the real paths of its resources.
	files                []string
	includes, components []*kustomization
	// inputs are the other files that it uses, by the path that it gives.
	inputs     map[string]manifest.File
	unrendered []Unrendered
	doubt      string

	// included is set where another includes it, and reached once it has been part of a build.
	included, reached bool
}

func (k *kustomization) isComponent() bool { return k.spec.Kind == types.ComponentKind }

// each visits k and then, once each, all that it includes.
func (k *kustomization) each(visit func(*kustomization)) {
	seen := map[*kustomization]bool{k: true}
	for pending := []*kustomization{k}; len(pending) > 0; pending = pending[1:] {
		visit(pending[0])
		for _, next := range slices.Concat(pending[0].components, pending[0].includes) {
			if !seen[next] {
				seen[next], pending = true, append(pending, next)
			}
		}
	}
}

func (k *kustomization) includesItself() (cycle bool) {
	k.each(func(other *kustomization) { cycle = cycle || slices.Contains(other.includes, k) })
	return cycle
}

// remote matches all that Kustomize would fetch.
var remote = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://|git::|[a-z][a-z0-9-]*@|(github\.com|gitlab\.com|bitbucket\.org)[/:])`)

// kustomizationIn returns nil for a real folder that has none.
func (r *reader) kustomizationIn(folder string) *kustomization {
	if k, known := r.kustomizations[folder]; known {
		return k
	}
	r.kustomizations[folder] = nil
	for _, name := range manifest.KustomizationNames {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		k := &kustomization{folder: folder}
		if k.file, k.err = r.loader.Text(r.source(path)); k.err == nil {
			k.err = yaml.Unmarshal(k.file.Data, &k.spec)
		}
		// Flux's Kustomization is a manifest, and is often saved under this name too.
		if group := kube.GroupOf(k.spec.APIVersion); group != "" && group != kube.GroupOf(types.KustomizationVersion) || k.err != nil && bytes.Contains(k.file.Data, []byte("\nspec:")) {
			continue
		}
		r.kustomizations[folder], r.claimed[path] = k, true
		r.resolve(k)
		return k
	}
	return nil
}

func (r *reader) resolve(k *kustomization) {
	spec := &k.spec
	spec.FixKustomization()
	k.inputs = map[string]manifest.File{}
	for _, entry := range spec.Resources {
		r.include(k, entry, &k.includes)
	}
	for _, entry := range spec.Components {
		r.include(k, entry, &k.components)
	}
	for _, chart := range spec.HelmCharts {
		k.unrendered = append(k.unrendered, Unrendered{Namespace: chart.Namespace, Cause: "the chart " + finding.Quote(chart.Name) + " in " + k.file.Name})
		r.claim(k, append(chart.AdditionalValuesFiles, chart.ValuesFile)...)
	}
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) {
		r.input(k, patch.Path)
	}
	for _, patch := range spec.PatchesStrategicMerge {
		r.input(k, string(patch))
	}
	for _, replacement := range spec.Replacements {
		r.input(k, replacement.Path)
	}
	for _, entry := range slices.Concat(spec.Configurations, spec.Transformers, spec.Generators) {
		r.input(k, entry)
	}
	for _, generator := range spec.ConfigMapGenerator {
		r.claim(k, slices.Concat(generator.FileSources, generator.EnvSources)...)
	}
	for _, generator := range spec.SecretGenerator {
		r.claim(k, slices.Concat(generator.FileSources, generator.EnvSources)...)
	}
	r.claim(k, slices.Concat(spec.Crds, spec.Validators, []string{spec.OpenAPI["path"]})...)
	r.resolvePlugins(k)
}

func (k *kustomization) pathOf(entry string) string {
	if filepath.IsAbs(entry) {
		return manifest.RealPath(entry)
	}
	return manifest.RealPath(filepath.Join(k.folder, entry))
}

// include takes a resource or a component. One that is not there, as from a submodule or an ignored file, counts like a remote one.
func (r *reader) include(k *kustomization, entry string, into *[]*kustomization) {
	path := k.pathOf(entry)
	info, err := os.Stat(path)
	switch {
	case entry == "" || r.loader.Excludes(r.nameOf(path)):
	case err != nil && remote.MatchString(entry):
		k.unrendered = append(k.unrendered, Unrendered{Cause: "the remote base " + finding.Quote(entry) + " in " + k.file.Name})
	case err == nil && info.Mode().IsRegular():
		k.files, r.claimed[path] = append(k.files, path), true
	case err == nil && info.IsDir() && r.kustomizationIn(path) != nil:
		r.kustomizations[path].included = true
		*into = append(*into, r.kustomizations[path])
	default:
		k.unrendered = append(k.unrendered, Unrendered{Cause: "the absent " + finding.Quote(entry) + " in " + k.file.Name})
		r.Notes = append(r.Notes, manifest.Problem{Position: manifest.Position{File: k.file.Name}, Message: finding.Quote(entry) + " is neither a file nor a kustomization, so Usher builds without it"})
	}
}

// input reads a file that a build needs. The entry may be empty, or be the text itself.
func (r *reader) input(k *kustomization, entry string) {
	if entry == "" || strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
		return
	}
	path := k.pathOf(entry)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if file, err := r.loader.Text(r.source(path)); err == nil {
			k.inputs[entry], r.claimed[path] = file, true
			return
		}
	}
	k.doubt = k.file.Name + " uses " + finding.Quote(entry) + ", which Usher cannot read"
}

// textOf returns an input, or the entry if that is the text itself. It is nil for one that could not be read.
func (k *kustomization) textOf(entry string) []byte {
	if strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
		return []byte(entry)
	}
	return k.inputs[entry].Data
}

// claim marks files as being no manifests. An entry may be "key=path".
func (r *reader) claim(k *kustomization, entries ...string) {
	for _, entry := range entries {
		if entry != "" {
			r.claimed[k.pathOf(entry[strings.LastIndex(entry, "=")+1:])] = true
		}
	}
}

// config is that of a generator or a transformer.
type config struct {
	APIVersion, Kind string
	Path             string
	Paths            []string
	TargetFilePath   string
	Replacements     []struct{ Path string }
}

// resolvePlugins leaves in the spec only the built-in transformers, with each file that they name at hand.
func (r *reader) resolvePlugins(k *kustomization) {
	configs := func(entries []string, visit func(config, []byte)) {
		for _, entry := range entries {
			for _, object := range manifest.Parse(manifest.File{Data: k.textOf(entry)}).Objects {
				var parsed config
				if yaml.Unmarshal(object.JSON, &parsed) == nil {
					visit(parsed, object.JSON)
				}
			}
		}
	}
	configs(k.spec.Generators, func(c config, _ []byte) {
		if kind := strings.ToLower(c.Kind); !strings.Contains(kind, "sops") && !strings.Contains(kind, "secret") && !strings.Contains(kind, "configmap") {
			k.unrendered = append(k.unrendered, Unrendered{Cause: "the generator " + c.Kind + " in " + k.file.Name})
		}
	})
	entries := k.spec.Transformers
	k.spec.Generators, k.spec.Transformers = nil, nil
	configs(entries, func(c config, text []byte) {
		paths := slices.Concat(c.Paths, []string{c.Path, c.TargetFilePath})
		for _, replacement := range c.Replacements {
			paths = append(paths, replacement.Path)
		}
		usable := c.APIVersion == "builtin" && !strings.HasPrefix(c.Kind, "Helm")
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
			r.input(k, path)
			usable = usable && k.textOf(path) != nil && !remote.MatchString(path)
			if _, isFile := k.inputs[path]; isFile {
				text = bytes.ReplaceAll(text, fmt.Appendf(nil, "%q", path), fmt.Appendf(nil, "%q", inputName(path)))
			}
		}
		if usable {
			k.spec.Transformers = append(k.spec.Transformers, string(text))
		} else {
			k.doubt = k.file.Name + " has the transformer " + c.Kind + ", which Usher does not run"
		}
	})
}
