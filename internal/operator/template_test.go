package operator

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ingress-usher.io/usher/api/v1alpha1"
	"ingress-usher.io/usher/internal/kube"
)

const sample = `{"metadata": {"name": "app"}, "spec": {"none": null, "shard": 3, "map": {"a": "x"}, "Upper": "X",
	"sets": [{"name": "hot", "on": true}, {"name": "cold", "on": false}, {"name": "hot"}, null, 7]}}`

func names(t testing.TB, text, resource string) ([]string, bool) {
	t.Helper()
	var object map[string]any
	template, err := ParseTemplate(text)
	if err != nil || kube.Decode([]byte(resource), &object) != nil {
		return nil, false
	}
	found, whole := template.expand(object)
	for _, name := range found {
		if !kube.IsName(name) || len(found) > maxNames {
			t.Fatalf("%s gives %d names, among them %q", text, len(found), name)
		}
	}
	return found, whole
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"fixed":                                  "fixed",
		"{.metadata.name}-{.spec.shard}":         "app-3",
		"{.metadata.name}-{.spec.sets[*].name}":  "app-hot app-cold",
		"{.spec.sets[1].name}":                   "cold",
		`{.spec.sets[?(@.name=="cold")].name}-x`: "cold-x",
		"{.spec.map.*}":                          "x",
		"a{.spec.absent}":                        "",
		"a{.spec.none}":                          "",
		"a{.spec.map}":                           "",
		"a{.spec.shard[*]}":                      "",
		"{.spec.Upper}":                          "",
	} {
		if got, whole := names(t, text, sample); strings.Join(got, " ") != want || !whole {
			t.Errorf("%s gives %q (%v), want %q", text, got, whole, want)
		}
	}
}

func TestPastTheLimitWhateverMatchesIsDeclared(t *testing.T) {
	items := make([]string, 1000)
	for i := range items {
		items[i] = fmt.Sprint(i)
	}
	profile, err := readProfile(
		[]byte(`{"metadata": {"name": "as.a.test"}, "spec": {"services": [{"name": "s{.a[*]}-{.a[*]}-{.a[*]}"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	cr, err := kube.Read[*CR](profile.Type(), []byte(`{"a": [`+strings.Join(items, ",")+`]}`))
	if err != nil || len(cr.Services) != maxNames ||
		!slices.ContainsFunc(cr.overflowing, func(t *Template) bool { return t.Matches("s999-999-999") }) {
		t.Errorf("%d names, and %d templates that overflow (%v)", len(cr.Services), len(cr.overflowing), err)
	}
}

// Every name of up to five characters from a small alphabet.
func TestMatchesAgreesWithThePattern(t *testing.T) {
	all := []string{""}
	for i := 0; len(all[i]) < 5; i++ {
		for _, letter := range "ab-A\n" {
			all = append(all, all[i]+string(letter))
		}
	}
	for _, text := range []string{
		"ab", "{.a}", "a{.a}", "{.a}-a", "a-{.a}-a", "a{.a}a", "{.a}{.b}", "{.a}-b-{.b}", "a{.a}-{.b}b",
	} {
		template, err := ParseTemplate(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range all {
			if want := template.pattern().MatchString(name); template.Matches(name) != want {
				t.Errorf("%s matches %q: %v", text, name, !want)
			}
		}
	}
}

func TestDistinctive(t *testing.T) {
	for text, want := range map[string]bool{
		"minio": true, "{.a}-es-http": true, "{.a}-head-svc": true, "vmsingle-{.a}": true,
		"{.a}": false, "{.a}-{.b}": false, "{.a}-service": false, "{.a}-server": false, "{.a}-rest": false,
		"el-{.a}": false, "{.a}-ui-svc": false,
	} {
		if template, err := ParseTemplate(text); err != nil || template.Distinctive() != want {
			t.Errorf("%s: distinctive is %v (%v)", text, !want, err)
		}
	}
}

// No template and no resource may panic: the cache reads both outside any request.
func FuzzTemplate(f *testing.F) {
	for _, text := range []string{
		"{.metadata.name}-a", "{.spec.sets[*].name}", `{.spec.sets[?(@.on==true)].name}`, "{.spec.sets[?(@.name)]}",
		"{.spec.sets[-1:]}", "{.spec.*.*}", "{.spec.none[0]}",
	} {
		f.Add(text, sample)
	}
	f.Fuzz(func(t *testing.T, text, resource string) {
		names(t, text, resource)
		service := v1alpha1.ProfileService{
			Name: text + "-{number}", PortsFrom: []v1alpha1.ProfilePortSource{{Path: text}},
		}
		_, _ = profileWith(t, service).readResource([]byte(resource))
	})
}
