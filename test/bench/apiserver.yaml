# As much of Usher's mutation as a built-in policy can do. It keeps no record of
# what it added, and cannot look up a Service.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: bench
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: built-in
    resourceRules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [ingresses]
        operations: [CREATE, UPDATE]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}])
          + (object.metadata.?annotations[?"kubectl.kubernetes.io/last-applied-configuration"].hasValue()
            ? [JSONPatch{op: "remove", path: "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"}] : [])
          + (has(object.spec.ingressClassName) ? [] : [JSONPatch{op: "add", path: "/spec/ingressClassName", value: "nginx"}])
          + (has(object.spec.tls) || !has(object.spec.rules) ? [] : [
            JSONPatch{op: "add", path: "/spec/tls", value: [{"secretName": object.metadata.name + "-usher-tls"}]},
            JSONPatch{op: "add", path: "/spec/tls/0/hosts", value: object.spec.rules.filter(r, has(r.host)).map(r, r.host)},
            JSONPatch{op: "add", path: "/metadata/annotations/cert-manager.io~1cluster-issuer", value: "letsencrypt"}])
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: bench
spec:
  policyName: bench
