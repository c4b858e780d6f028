{{/* Each operator's resources, by its name in --disable-operators. Usher gives defaults to those in "mutate". */}}
{{- define "usher.operators" -}}
flagger: {group: flagger.app, resources: [canaries]}
stackset: {group: zalando.org, resources: [stacksets, stacks], mutate: [stacksets]}
appconfig: {group: appconfigmgr.cft.dev, resources: [appenvconfigtemplatev2s]}
che: {group: org.eclipse.che, resources: [checlusters], mutate: [checlusters]}
spinnaker: {group: spinnaker.io, resources: [spinnakerservices]}
{{- end }}

{{/* Webhook rules for the enabled operators. Takes the root, the key that lists the resources, and the operations. */}}
{{- define "usher.operatorRules" -}}
{{- range $name, $operator := include "usher.operators" . | fromYaml }}
{{- if and (hasKey $operator $.key) (not (has $name $.root.Values.webhook.disableOperators)) }}
- apiGroups: [{{ $operator.group }}]
  apiVersions: ["*"]
  resources: [{{ get $operator $.key | join ", " }}]
  operations: [{{ $.operations }}]
{{- end }}
{{- end }}
{{- end }}
