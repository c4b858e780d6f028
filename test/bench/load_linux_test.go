package main

import (
	"strings"
	"testing"

	"ingress-usher.io/usher/test/bench/stub"
)

func TestRealWebhookOnTheStub(t *testing.T) {
	r, err := newRig(options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.close(); err != nil {
			t.Error(err)
		}
	})
	// More Services than one page of a list holds, with some of the scenarios' on the second.
	s, err := r.start(t.Context(), usher, stub.Size{Namespaces: 1, Services: 1100, Ingresses: 10})
	if err != nil {
		t.Fatal(err)
	}
	attempt := func(t *testing.T, sc scenario) (apiCalls int64, err error) {
		t.Helper()
		before := s.apiCalls()
		c, err := r.contender(s, sc)
		if err != nil {
			t.Fatal(err)
		}
		_, err = r.load(t.Context(), c, 4, 0)
		return s.apiCalls() - before, err
	}

	for _, sc := range []scenario{createScenario(), updateScenario(), routeScenario(), pathsScenario(1100)} {
		t.Run(sc.name+" is admitted with no API call", func(t *testing.T) {
			if calls, err := attempt(t, sc); err != nil || calls != 0 {
				t.Errorf("got %d calls and error %v", calls, err)
			}
		})
	}
	t.Run("the live read of a denial is counted", func(t *testing.T) {
		if calls, err := attempt(t, denialScenario(42)); err != nil || calls == 0 {
			t.Errorf("got %d calls and error %v", calls, err)
		}
	})
	t.Run("an unexpected verdict ends the load", func(t *testing.T) {
		sc := denialScenario(42)
		sc.missing = ""
		if _, err := attempt(t, sc); err == nil || !strings.Contains(err.Error(), "wrong verdict") {
			t.Errorf("got error %v", err)
		}
	})
}
