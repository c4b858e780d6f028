# A stand-in for Flagger's CRD. Do not apply it to a cluster that has Flagger.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: canaries.flagger.app
spec:
  group: flagger.app
  scope: Namespaced
  names:
    kind: Canary
    plural: canaries
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
