---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: operatorprofiles.ingress-usher.io
spec:
  group: ingress-usher.io
  names:
    kind: OperatorProfile
    listKind: OperatorProfileList
    plural: operatorprofiles
    shortNames:
    - opprof
    singular: operatorprofile
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.services[0].name
      name: First-Service
      type: string
    - jsonPath: .spec.writesRoutes
      name: Writes-Routes
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          OperatorProfile tells Ingress Usher which Services an operator creates for its
          custom resources, so that a route to one of them is not refused before it
          exists. It is named after the CRD that it describes, and replaces the profile
          of that name that Usher embeds. "usher operators" lists those.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec describes what the operator makes of one resource.
            properties:
              kind:
                description: Kind is the kind of the CRD's resources, such as Kibana.
                maxLength: 63
                pattern: ^[A-Za-z][-A-Za-z0-9]*$
                type: string
              services:
                description: Services are those that the operator may create, in the
                  resource's namespace.
                items:
                  description: ProfileService is a Service that an operator creates.
                  properties:
                    beforeResource:
                      description: |-
                        BeforeResource says what happens to a route that comes before its resource,
                        as in a first helm install. Expect, the default, admits it with a warning if
                        the CRD is installed and the backend fits the name. Where the name's fixed
                        text says little, the port must be in ports too. Deny refuses it.
                      enum:
                      - Expect
                      - Deny
                      type: string
                    name:
                      description: |-
                        Name is a JSONPath template over the resource, as kubectl takes it, such as
                        "{.metadata.name}-kb-http". A [*] gives one Service for each item, and a
                        field that the resource lacks gives none.
                      maxLength: 253
                      minLength: 1
                      type: string
                    ports:
                      description: |-
                        Ports are the Service's usual ports. A backend on another one only warns, as
                        operators take ports from their own settings. Left out, any port passes.
                      items:
                        description: ProfilePort is a port of a Service.
                        properties:
                          name:
                            description: Name is the port's name.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          number:
                            description: Number is the Service's port, not its targetPort.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: set number, name or both
                          rule: has(self.number) || has(self.name)
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              writesRoutes:
                description: |-
                  WritesRoutes says that a route which such a resource owns is the operator's,
                  even where the owner reference lacks "controller: true". Usher then adds
                  nothing to it, and only its guards can refuse it.
                type: boolean
            required:
            - kind
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: name the profile after its CRD, as in widgets.example.com
          rule: self.metadata.name.matches('^[^.]+[.][^.]+[.].+$')
    served: true
    storage: true
    subresources: {}
