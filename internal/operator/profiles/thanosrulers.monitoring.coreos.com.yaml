# Prometheus Operator. All resources of a namespace share the Service.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: thanosrulers.monitoring.coreos.com
spec:
  kind: ThanosRuler
  services:
    - name: "thanos-ruler-operated"
      ports: [{number: 10902, name: web}, {number: 10901, name: grpc}]
