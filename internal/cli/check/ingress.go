package check

import (
	"github.com/go-json-experiment/json/jsontext"

	"ingress-usher.io/usher/internal/cli/apiserver"
	"ingress-usher.io/usher/internal/cli/edit"
	"ingress-usher.io/usher/internal/controller"
	"ingress-usher.io/usher/internal/engine"
	"ingress-usher.io/usher/internal/finding"
	"ingress-usher.io/usher/internal/kube"
)

type ingressStages struct{}

func (ingressStages) decode(s *subject, request *engine.Request) (err error) {
	if s.converted() {
		if s.object, err = apiserver.ConvertIngress(s.object); err != nil {
			return err
		}
	}
	ingress := &kube.Ingress{}
	if err := kube.Decode(s.object, ingress); err != nil {
		return err
	}
	s.asManifest(&ingress.ObjectMeta)
	request.Object = ingress
	s.item, err = s.handler.Item(ingress)
	return err
}

func (ingressStages) update(s *subject) error {
	s.keepStored()
	old := s.request.Old.(*kube.Ingress)
	if old.Spec.IngressClassName != nil {
		fillClass(s, *old.Spec.IngressClassName)
	}
	return nil
}

func (ingressStages) prepare(s *subject, defaultClass string) ([]finding.Finding, error) {
	create := s.request.Operation == engine.Create
	if create && defaultClass != "" {
		fillClass(s, defaultClass)
	}
	if s.filled != nil {
		if err := s.refreshItem(); err != nil {
			return nil, err
		}
	}
	return apiserver.CheckIngress(s.object, s.namespace, create)
}

// fillClass gives an Ingress without a class one that no field manager owns,
// which is how the engine tells it from a user's choice.
func fillClass(s *subject, class string) {
	ingress := s.request.Object.(*kube.Ingress)
	if _, annotated := ingress.Annotations[kube.ClassAnnotation]; annotated || ingress.Spec.IngressClassName != nil {
		return
	}
	ingress.Spec.IngressClassName = &class
	ingress.ManagedFields = []kube.FieldManager{{Operation: "Apply", Fields: jsontext.Value("{}")}}
	if s.filled == nil {
		s.filled = edit.Fields{}
	}
	s.filled["spec"] = edit.Fields{"ingressClassName": class}
}

func (ingressStages) round(s *subject) round {
	if controller.HasShortCanary(s.request.Object.(*kube.Ingress).Annotations) {
		return canaryRound
	}
	return routeRound
}
