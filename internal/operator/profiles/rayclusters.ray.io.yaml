# KubeRay.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: rayclusters.ray.io
spec:
  kind: RayCluster
  services:
    - name: "{.metadata.name}-head-svc"
      ports:
        - {number: 8265, name: dashboard}
        - {number: 8000, name: serve}
        - {number: 10001, name: client}
        - {number: 6379, name: gcs-server}
        - {number: 8080, name: metrics}
    - name: "{.metadata.name}-serve-svc"
      ports: [{number: 8000, name: serve}]
    - name: "{.spec.headGroupSpec.headService.metadata.name}"
      ports:
        - {number: 8265, name: dashboard}
        - {number: 8000, name: serve}
        - {number: 10001, name: client}
        - {number: 6379, name: gcs-server}
        - {number: 8080, name: metrics}
      beforeResource: Deny # a name of the user's choice
