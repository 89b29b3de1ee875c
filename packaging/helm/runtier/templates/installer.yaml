{{- /* Events come from the audit log, which a policy can turn off. */}}
{{- $events := and .Values.events.enabled (ne (toJson (.Values.policy | default dict).audit_log) "false") }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: runtier
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "runtier.labels" "installer" | nindent 6 }}
  # A node that fails never becomes available, so the upgrade stops there.
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels: {{- include "runtier.labels" "installer" | nindent 8 }}
      annotations:
        {{- include "runtier.values" . | nindent 8 }}
        {{- if $events }}
        kubectl.kubernetes.io/default-container: events
        {{- end }}
        {{- if .Values.metrics.enabled }}
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ quote .Values.metrics.port }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: runtier
      hostPID: true
      {{- include "runtier.nodes" . | nindent 6 }}
      {{- include "runtier.pod" . | nindent 6 }}
      initContainers:
        - {{- include "runtier.container" (list . "install" "values" "account") | nindent 10 }}
          {{- include "runtier.privileged" . | nindent 10 }}
      containers:
        {{- if $events }}
        - {{- include "runtier.container" (list . "events") | nindent 10 }}
          {{- include "runtier.privileged" . | nindent 10 }}
        {{- end }}
        {{- if .Values.metrics.enabled }}
        - {{- include "runtier.container" (list . "collect" "metrics") | nindent 10 }}
          {{- include "runtier.privileged" . | nindent 10 }}
        # The only one that listens, and so the one with no privilege.
        - {{- include "runtier.container" (list . "serve" "metrics") | nindent 10 }}
          {{- include "runtier.unprivileged" . | nindent 10 }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
        {{- end }}
        {{- if not (or $events .Values.metrics.enabled) }}
        # A pod must have a container.
        - {{- include "runtier.container" (list . "pause") | nindent 10 }}
          {{- include "runtier.unprivileged" . | nindent 10 }}
          command: [/opt/runtier/current/libexec/runtier/runtier-probe]
        {{- end }}
