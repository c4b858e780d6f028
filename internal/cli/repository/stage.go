package repository

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"ingress-usher.io/usher/internal/cli/edit"
	"ingress-usher.io/usher/internal/cli/manifest"
	"ingress-usher.io/usher/internal/kube"
)

// stage is the file system in memory that Kustomize is given. Usher writes each
// kustomization there anew, with no path but to that file system and no plugin, so
// that a build can reach neither the network nor the disk, and runs no program.
type stage struct {
	filesys.FileSystem
	// whole stages have every object, as replacements and vars may read any. The
	// others leave those two out, and with them the kinds that cost much and tell Usher nothing.
	whole   bool
	folders map[*kustomization]string
}

// sourceKey is the annotation that leads from a built object to its source. Kustomize keeps those of this prefix through any patch.
const sourceKey = "internal.config.kubernetes.io/usher-source"

// markerKind stands in for what cannot be rendered, so that the build gives it its namespace.
const markerKind = "UsherUnrendered"

var needlessKinds = []string{
	"ConfigMap", "Secret", "SealedSecret", "ExternalSecret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "NetworkPolicy",
	"PersistentVolume", "PersistentVolumeClaim", "HorizontalPodAutoscaler", "PodDisruptionBudget", "ServiceMonitor", "PodMonitor", "PrometheusRule", "GrafanaDashboard",
	"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
}

// inputName returns a name that the file system takes, and that is no URL.
func inputName(entry string) string { return "input-" + hex.EncodeToString([]byte(entry)) }

// put returns the folder in which a kustomization stands.
func (r *reader) put(s *stage, k *kustomization) (string, error) {
	if k.err != nil {
		return "", fmt.Errorf("%s: %w", k.file.Name, k.err)
	}
	if folder, done := s.folders[k]; done {
		return folder, nil
	}
	r.builder.staged++
	folder := "k" + strconv.Itoa(r.builder.staged)
	s.folders[k] = folder
	written := &k.spec
	spec := types.Kustomization{
		TypeMeta: written.TypeMeta, Namespace: written.Namespace, NamePrefix: written.NamePrefix, NameSuffix: written.NameSuffix,
		CommonLabels: written.CommonLabels, Labels: written.Labels, CommonAnnotations: written.CommonAnnotations, Transformers: written.Transformers,
		Resources: []string{"resources"}, Patches: targetedPatches(k, s.whole),
	}
	resources, err := r.resourcesOf(k, s.whole)
	files := map[string][]byte{"resources": resources}
	for into, others := range map[*[]string][]*kustomization{&spec.Resources: k.includes, &spec.Components: k.components} {
		for _, other := range others {
			otherFolder, otherErr := r.put(s, other)
			*into, err = append(*into, "../"+otherFolder), cmp.Or(err, otherErr)
		}
	}
	for entry, file := range k.inputs {
		files[inputName(entry)] = file.Data
	}
	for _, entry := range written.Configurations {
		if _, read := k.inputs[entry]; read {
			spec.Configurations = append(spec.Configurations, inputName(entry))
		}
	}
	if s.whole {
		r.addValues(k, &spec, files)
	}
	var encodeErr error
	files["kustomization.yaml"], encodeErr = json.Marshal(spec)
	for name, data := range files {
		err = cmp.Or(err, encodeErr, s.WriteFile(filepath.Join(filesys.Separator, folder, name), data))
	}
	if err != nil {
		delete(s.folders, k)
	}
	return folder, err
}

func (r *reader) resourcesOf(k *kustomization, whole bool) ([]byte, error) {
	var stream []byte
	for _, path := range k.files {
		for _, object := range r.objects[path] {
			if !object.HasBody || object.Kind == "" || !whole && slices.Contains(needlessKinds, object.Kind) {
				continue
			}
			text := object.JSON
			if isPlainCRD(object.Kind, object.Name) && !whole {
				text = withoutSchemas(object)
			}
			marked, err := edit.Merge(text, edit.Fields{"metadata": edit.Fields{"annotations": edit.Fields{sourceKey: strconv.Itoa(len(r.builder.sources))}}})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", object.File(), err)
			}
			r.builder.sources, stream = append(r.builder.sources, object), fmt.Appendf(stream, "---\n%s\n", marked)
		}
	}
	for _, unrendered := range k.unrendered {
		marker, err := json.Marshal(edit.Fields{"apiVersion": "ingress-usher.io/v1", "kind": markerKind, "metadata": edit.Fields{
			"name": "marker-" + strconv.Itoa(len(r.builder.markers)), "annotations": edit.Fields{sourceKey: strconv.Itoa(len(r.builder.markers))},
		}})
		if err != nil {
			return nil, err
		}
		r.builder.markers, stream = append(r.builder.markers, unrendered), fmt.Appendf(stream, "---\n%s\n", marker)
	}
	return stream, nil
}

// isPlainCRD is false for those of Gateway API, whose schemas the CLI uses.
func isPlainCRD(kind, name string) bool {
	return kind == kube.Definitions.Name && !strings.HasSuffix(name, "."+kube.GatewayGroup)
}

func withoutSchemas(crd *manifest.Object) []byte {
	var slim struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Versions []struct {
				Name    string `json:"name"`
				Served  bool   `json:"served"`
				Storage bool   `json:"storage"`
			} `json:"versions"`
		} `json:"spec"`
	}
	if kube.Decode(crd.JSON, &slim) == nil {
		if text, err := json.Marshal(slim); err == nil {
			return text
		}
	}
	return crd.JSON
}

// targetedPatches gives every patch a target, in Kustomize's order. Without one, Kustomize
// would fail on a patch for an object that has been left out, or cannot be rendered.
func targetedPatches(k *kustomization, whole bool) []types.Patch {
	var patches, written []types.Patch
	for _, entry := range k.spec.PatchesStrategicMerge {
		written = append(written, types.Patch{Patch: string(k.textOf(string(entry)))})
	}
	for _, patch := range slices.Concat(written, k.spec.Patches, k.spec.PatchesJson6902) {
		if patch.Path != "" {
			patch.Path, patch.Patch = "", string(k.inputs[patch.Path].Data)
		}
		if patch.Target != nil {
			if strings.TrimSpace(patch.Patch) != "" && (whole || patch.Target.Kind != kube.Definitions.Name) {
				patches = append(patches, patch)
			}
			continue
		}
		for _, object := range manifest.Parse(manifest.File{Data: []byte(patch.Patch)}).Objects {
			if whole || !slices.Contains(needlessKinds, object.Kind) && !isPlainCRD(object.Kind, object.Name) {
				patches = append(patches, types.Patch{Patch: string(object.JSON), Options: patch.Options, Target: &types.Selector{ResId: resid.ResId{
					Gvk: resid.Gvk{Group: kube.GroupOf(object.APIVersion), Kind: object.Kind}, Name: regexp.QuoteMeta(object.Name), Namespace: regexp.QuoteMeta(object.Namespace),
				}}})
			}
		}
	}
	return patches
}

// addValues adds the replacements and vars, and the generated ConfigMaps and images that they may read.
func (r *reader) addValues(k *kustomization, spec *types.Kustomization, files map[string][]byte) {
	spec.Vars, spec.Images, spec.GeneratorOptions = k.spec.Vars, k.spec.Images, k.spec.GeneratorOptions
	for _, replacement := range k.spec.Replacements {
		if replacement.Path != "" {
			replacement.Path = inputName(replacement.Path)
		}
		spec.Replacements = append(spec.Replacements, replacement)
	}
	for _, generator := range k.spec.ConfigMapGenerator {
		entries := generator.EnvSources
		generator.EnvSource, generator.EnvSources, generator.FileSources = "", nil, nil
		for _, entry := range entries {
			// As in Kustomize, since a value may end up in a message.
			path := k.pathOf(entry)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && within(path, k.folder) {
				file, _ := r.loader.Text(r.source(path)) // without it the replacement fails, which is noted
				generator.EnvSources, files[inputName(entry)] = append(generator.EnvSources, inputName(entry)), file.Data
			}
		}
		spec.ConfigMapGenerator = append(spec.ConfigMapGenerator, generator)
	}
}
