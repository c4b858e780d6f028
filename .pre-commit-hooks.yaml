- id: usher
  name: usher check
  description: Check Kubernetes manifests as the Ingress Usher webhook would.
  language: golang
  entry: usher check
  # An Ingress is judged together with its Services, so the hook takes folders
  # and not the changed files. Name yours in args.
  args: [.]
  pass_filenames: false
  files: (?i)\.(ya?ml|json)$
