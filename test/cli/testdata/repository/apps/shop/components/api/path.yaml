- op: add
  path: /spec/rules/0/http/paths/-
  value:
    path: /api
    pathType: Prefix
    backend:
      service:
        name: api
        port:
          number: 80
