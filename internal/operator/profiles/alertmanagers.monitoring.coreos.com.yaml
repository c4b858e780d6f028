# Prometheus Operator. All resources of a namespace share the Service.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: alertmanagers.monitoring.coreos.com
spec:
  kind: Alertmanager
  services:
    - name: "alertmanager-operated"
      ports: [{number: 9093, name: web}]
