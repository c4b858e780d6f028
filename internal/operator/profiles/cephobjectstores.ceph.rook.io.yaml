# Rook. The resource gives the ports' numbers.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: cephobjectstores.ceph.rook.io
spec:
  kind: CephObjectStore
  services:
    - name: "rook-ceph-rgw-{.metadata.name}"
