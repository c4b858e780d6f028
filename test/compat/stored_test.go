package compat

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ingress-usher.io/usher/test/fixture"
)

const storedFile = "testdata/stored.json"

// ownerUID stands in the file for that of Service web, which differs in every cluster.
const ownerUID = "UID-OF-WEB"

// Each Ingress was written by the release with "first", and is edited here with "then".
var histories = []struct{ command, first, then, want string }{
	{
		"apply",
		`{ingress: applied, routes: [a.shop.test/ web:80], labels: {own: a}, annotations: {a.test/own: a, ingress-usher.io/owner: Service/web}}`,
		`{ingress: applied, routes: [b.shop.test/ web:80]}`,
		`b.shop.test applied-usher-tls, labels {"team":"shop"}, own null, owners null, weight null`,
	},
	{
		"apply --server-side",
		`{ingress: server-side, routes: ["*.c.shop.test/ web:80"], annotations: {a.test/own: a, ingress-usher.io/owner: Service/web}}`,
		`{ingress: server-side, routes: [d.shop.test/ web:80], annotations: {ingress-usher.io/owner: Service/web}}`,
		`d.shop.test server-side-usher-tls, labels {"team":"shop"}, own null, owners "web", weight null`,
	},
	{
		"replace",
		`{ingress: replaced, routes: [e.shop.test/ web:80], labels: {team: own}, spec: {tls: [{hosts: [e.shop.test], secretName: own}]}}`,
		`{ingress: replaced, routes: [f.shop.test/ web:80]}`,
		`f.shop.test replaced-usher-tls, labels {"team":"shop"}, own null, owners null, weight null`,
	},
	{
		"apply",
		`{ingress: canary, routes: [e.shop.test/ next:80], annotations: {ingress-usher.io/canary-of: replaced, ingress-usher.io/canary-weight: "10"}}`,
		`{ingress: canary, routes: [f.shop.test/ next:80], annotations: {ingress-usher.io/canary-of: replaced, ingress-usher.io/canary-weight: "50"}}`,
		`<nil> <nil>, labels {"team":"shop"}, own null, owners null, weight "50"`,
	},
}

func serviceUID() string {
	return bed.Kubectl("", "get", "service", "web", "--namespace", "shop", "--output", "jsonpath={.metadata.uid}").Stdout
}

func restore() error {
	text, err := os.ReadFile(storedFile)
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.ReplaceAll(string(text), ownerUID, serviceUID())) {
		// The second write takes away the ownership of all fields that the first one gives.
		for _, command := range []string{"create", "replace"} {
			if err := bed.Kubectl(line, command, "--filename", "-").Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func write(t *testing.T, command string, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	result := bed.Kubectl(string(fixture.JSON(object)), append(strings.Fields(command), "--filename", "-", "--output", "json", "--show-managed-fields")...)
	stored := &unstructured.Unstructured{}
	must(t, result.Err())
	must(t, stored.UnmarshalJSON([]byte(result.Stdout)))
	return stored
}

func pinStored(t *testing.T) {
	var text strings.Builder
	for _, history := range histories {
		stored := write(t, strings.Replace(history.command, "replace", "create", 1), fixture.Manifest("shop", history.first))
		stored.SetUID("")
		stored.SetResourceVersion("")
		text.Write(fixture.JSON(stored))
	}
	must(t, os.WriteFile(storedFile, []byte(strings.ReplaceAll(text.String(), serviceUID(), ownerUID)), 0o600))
}

func TestStoredIngressesFollowTheirEdits(t *testing.T) {
	if *pin {
		pinStored(t)
	}
	for _, history := range histories {
		edited := fixture.Manifest("shop", history.then)
		live := &unstructured.Unstructured{}
		must(t, live.UnmarshalJSON([]byte(bed.Kubectl("", "get", "ingress", edited.GetName(), "--namespace", "shop", "--output", "json").Stdout)))
		if again := write(t, "replace", live); again.GetResourceVersion() != live.GetResourceVersion() {
			t.Errorf("writing it back changed\n%sto\n%s", fixture.JSON(live), fixture.JSON(again))
		}
		stored := write(t, history.command, edited)
		at := func(pointer string) string { return fixture.Text(fixture.At(stored, pointer)) }
		got := fmt.Sprintf("%v %v, labels %s, own %s, owners %s, weight %s", fixture.At(stored, "/spec/tls/0/hosts/0"), fixture.At(stored, "/spec/tls/0/secretName"),
			at("/metadata/labels"), at("@a.test/own"), at("/metadata/ownerReferences/0/name"), at("@nginx.ingress.kubernetes.io/canary-weight"))
		if got != history.want || at("/spec/ingressClassName") != `"nginx"` || at("@a.test/auth") != `"required"` {
			t.Errorf("got %s, want %s, in %s", got, history.want, fixture.JSON(stored))
		}
	}
}
