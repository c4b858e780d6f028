# Rook.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: cephclusters.ceph.rook.io
spec:
  kind: CephCluster
  services:
    - name: "rook-ceph-mgr-dashboard"
      ports: [{number: 7000, name: http-dashboard}, {number: 8443, name: https-dashboard}]
