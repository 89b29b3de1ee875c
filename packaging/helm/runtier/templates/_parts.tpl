{{/* Names are fixed, since a cluster can have only one runtier. */}}

{{- define "runtier.labels" -}}
app.kubernetes.io/name: runtier
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The annotations of a hook: (list EVENTS WEIGHT). One that fails stays, with its log. */}}
{{- define "runtier.hook" -}}
helm.sh/hook: {{ index . 0 }}
helm.sh/hook-weight: {{ index . 1 | quote }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
helm.sh/hook-output-log-policy: hook-failed
{{- end }}

{{/* A pod carries its own values, so it never sees those of another revision. */}}
{{- define "runtier.values" -}}
installer.runtier/values: {{ pick .Values "policy" "reload" "containerd" | toJson | quote }}
{{- end }}

{{/* What every pod has. A container gets the token only by mounting it. */}}
{{- define "runtier.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: 5
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
volumes:
  - name: values
    downwardAPI:
      items:
        - path: values.json
          fieldRef: {fieldPath: "metadata.annotations['installer.runtier/values']"}
  - name: account
    projected:
      sources:
        - serviceAccountToken: {path: token, expirationSeconds: 3600}
        - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
  - name: metrics
    emptyDir: {medium: Memory, sizeLimit: 40Mi}
{{- end }}

{{- define "runtier.nodes" -}}
nodeSelector: {{ .Values.nodeSelector | default dict | toJson }}
tolerations: {{ .Values.tolerations | default list | toJson }}
{{- end }}

{{/* A container that runs one of the installer's commands: (list ROOT COMMAND MOUNT...). */}}
{{- define "runtier.container" -}}
{{- $root := first . }}
{{- $values := $root.Values }}
{{- $paths := dict "values" "/values" "metrics" "/metrics" "account" "/var/run/secrets/kubernetes.io/serviceaccount" -}}
name: {{ index . 1 }}
args: [{{ index . 1 }}]
image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
resources: {{ $values.resources | default dict | toJson }}
env:
  - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
  - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: EVENTS_FORMAT, value: {{ quote $values.events.format }}}
  - {name: METRICS_PORT, value: {{ quote $values.metrics.port }}}
{{- with rest (rest .) }}
volumeMounts:
  {{- range . }}
  - {name: {{ . }}, mountPath: {{ get $paths . }}}
  {{- end }}
{{- end }}
{{- end }}

{{- define "runtier.privileged" -}}
securityContext: {privileged: true, readOnlyRootFilesystem: true}
{{- end }}

{{/* Not the uid of the workloads or their keepers, which a pod with hostPID could signal. */}}
{{- define "runtier.unprivileged" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65500
  runAsGroup: 65500
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* A hook that runs one command once: (list ROOT COMMAND EVENTS WEIGHT [ACCOUNT]). */}}
{{- define "runtier.job" -}}
{{- $root := first . }}
{{- $command := index . 1 }}
{{- $account := slice . 4 | join "" -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: runtier-{{ $command }}
  namespace: {{ quote $root.Release.Namespace }}
  labels: {{- include "runtier.labels" $command | nindent 4 }}
  annotations: {{- include "runtier.hook" (slice . 2 4) | nindent 4 }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels: {{- include "runtier.labels" $command | nindent 8 }}
      annotations: {{- include "runtier.values" $root | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- with $account }}
      serviceAccountName: {{ . }}
      {{- end }}
      {{- include "runtier.nodes" $root | nindent 6 }}
      {{- include "runtier.pod" $root | nindent 6 }}
      containers:
        - {{- include "runtier.container" (list $root $command ($account | empty | ternary "values" "account")) | nindent 10 }}
          {{- include "runtier.unprivileged" . | nindent 10 }}
{{- end }}
