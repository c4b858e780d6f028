# Argo Rollouts. A Service without a name of its own is named after a generated ReplicaSet.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: experiments.argoproj.io
spec:
  kind: Experiment
  services:
    - name: "{.spec.templates[*].service.name}"
      beforeResource: Deny # a name of the user's choice
