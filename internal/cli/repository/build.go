package repository

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/finding"
)

// MaxObjects bounds one build, as Kustomize's time grows with the square of its objects.
const MaxObjects = 5000

// builder runs Kustomize, one build at a time, as that has global state.
type builder struct {
	// stages are by whether they are whole.
	stages map[bool]*stage
	// sources and markers are what the values of sourceKey are indexes of.
	sources []*manifest.Object
	markers []Unrendered
	// staged counts the folders of all stages.
	staged int
	before func()
}

// build returns nil after it has reported a failure. namespace is that of the objects which name none.
func (r *reader) build(root *kustomization, namespace string) *Bundle {
	r.builder.before()
	bundle := &Bundle{Root: r.nameOf(root.folder), Namespace: namespace}
	var patches []manifest.File
	readsValues, hasRoutes := false, false
	root.each(func(k *kustomization) {
		k.reached, bundle.Doubt = true, cmp.Or(bundle.Doubt, k.doubt)
		readsValues = readsValues || len(k.spec.Replacements)+len(k.spec.Vars) > 0 || slices.ContainsFunc(k.spec.Transformers, func(text string) bool { return strings.Contains(text, "Replacement") })
		for _, entry := range slices.Sorted(maps.Keys(k.inputs)) {
			patches = append(patches, k.inputs[entry])
		}
		if len(k.spec.Patches)+len(k.spec.PatchesJson6902)+len(k.spec.PatchesStrategicMerge) > 0 {
			patches = append(patches, k.file)
		}
		hasRoutes = hasRoutes || r.hasRoutes(k)
	})

	built, err := r.run(root, readsValues)
	if err != nil && readsValues {
		if without, retryErr := r.run(root, false); retryErr == nil {
			built, bundle.Doubt, err = without, "the replacements of "+bundle.Root+" cannot be made here", nil
		}
	}
	if err == nil {
		err = r.collect(bundle, built, patches)
	}
	if err == nil {
		return bundle
	}
	problem := manifest.Problem{Position: manifest.Position{File: root.file.Name}, Message: "Kustomize cannot build " + bundle.Root + ": " + r.explain(err)}
	if hasRoutes {
		r.Problems = append(r.Problems, problem)
	} else {
		problem.Message += "; passed over, as it has no route"
		r.Notes = append(r.Notes, problem)
	}
	return nil
}

// hasRoutes goes by the files beside one that cannot be read.
func (r *reader) hasRoutes(k *kustomization) bool {
	files := k.files
	if k.err != nil {
		files, _ = filepath.Glob(filepath.Join(k.folder, "*"))
	}
	return slices.ContainsFunc(files, func(path string) bool { return slices.ContainsFunc(r.objects[path], isRoute) })
}

// size counts each object as often as it is included, up to just past the limit.
func (r *reader) size(k *kustomization, known map[*kustomization]int) int {
	if _, seen := known[k]; !seen {
		size := 1
		known[k] = 0 // a cycle is Kustomize's to report
		for _, path := range k.files {
			size += len(r.objects[path])
		}
		for _, other := range slices.Concat(k.includes, k.components) {
			size = min(size+r.size(other, known), MaxObjects+1)
		}
		known[k] = size
	}
	return known[k]
}

func (r *reader) run(root *kustomization, whole bool) (built resmap.ResMap, err error) {
	if r.size(root, map[*kustomization]int{}) > MaxObjects {
		return nil, fmt.Errorf("it has more than the limit of %d objects; check its parts, or the output of kustomize build", MaxObjects)
	}
	if r.builder.stages == nil {
		r.builder.stages = map[bool]*stage{}
	}
	if r.builder.stages[whole] == nil {
		r.builder.stages[whole] = &stage{FileSystem: filesys.MakeFsInMemory(), whole: whole, folders: map[*kustomization]string{}}
	}
	s := r.builder.stages[whole]
	folder, err := r.put(s, root)
	if err != nil {
		return nil, err
	}
	// Kustomize panics on some malformed patches.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	return krusty.MakeKustomizer(options).Run(s, filepath.Join(filesys.Separator, folder))
}

func (r *reader) collect(bundle *Bundle, built resmap.ResMap, patches []manifest.File) error {
	for _, resource := range built.Resources() {
		annotations := resource.GetAnnotations()
		index, err := strconv.Atoi(annotations[sourceKey])
		switch {
		case err != nil || index < 0: // a generated ConfigMap
		case resource.GetKind() == markerKind && index < len(r.builder.markers):
			marker := r.builder.markers[index]
			marker.Namespace, marker.Anywhere = cmp.Or(resource.GetNamespace(), marker.Namespace), resource.GetNamespace() == ""
			bundle.Unrendered = append(bundle.Unrendered, marker)
		case index < len(r.builder.sources):
			// Setting the others again would turn a wrongly typed value into text.
			_, err := resource.Pipe(kyaml.ClearAnnotation(sourceKey))
			err = cmp.Or(err, kyaml.ClearEmptyAnnotations(&resource.RNode))
			text, encodeErr := resource.MarshalJSON()
			if err = cmp.Or(err, encodeErr); err != nil {
				return err
			}
			bundle.Objects = append(bundle.Objects, r.builder.sources[index].Built(resource.GetApiVersion(), resource.GetKind(), resource.GetNamespace(), resource.GetName(), text, patches))
		}
	}
	return nil
}

var (
	stagedFolder = regexp.MustCompile(`(?:\.\.)?[/\\](k\d+)\b`)
	// accumulating is what Kustomize says at each level on the way to the cause.
	accumulating = regexp.MustCompile(`accumulating (resources|components): (accumulation err='accumulating resources from '[^']*': (read '[^']*': )?[^:]*': )?(recursed (accumulation|merging) (of|from) path '[^']*': )?`)
)

// explain words Kustomize's error with the user's folders in place of the stage's.
func (r *reader) explain(err error) string {
	const longest = 600
	text := stagedFolder.ReplaceAllStringFunc(accumulating.ReplaceAllString(err.Error(), ""), func(staged string) string {
		for _, s := range r.builder.stages {
			for k, folder := range s.folders {
				if folder == stagedFolder.FindStringSubmatch(staged)[1] {
					return r.nameOf(k.folder)
				}
			}
		}
		return staged
	})
	return finding.Plain(text[max(0, len(text)-longest):])
}
