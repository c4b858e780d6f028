# ECK. The port is named http where TLS is off.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: elasticsearches.elasticsearch.k8s.elastic.co
spec:
  kind: Elasticsearch
  services:
    - name: "{.metadata.name}-es-http"
      ports: [{number: 9200, name: https}, {number: 9200, name: http}]
    - name: "{.metadata.name}-es-internal-http"
      ports: [{number: 9200, name: https}, {number: 9200, name: http}]
    - name: "{.metadata.name}-es-{.spec.nodeSets[*].name}"
      ports: [{number: 9200, name: https}, {number: 9200, name: http}]
