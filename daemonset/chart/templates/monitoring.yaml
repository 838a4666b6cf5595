{{- define "hostcaps.monitoringMetadata" -}}
{{- $root := index . 0 -}}
name: {{ include "hostcaps.name" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- merge (include "hostcaps.labels" $root | fromYaml) (index . 1) | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "hostcaps.monitoringMetadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "hostcaps.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ quote .Values.podMonitor.interval }}
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "hostcaps.monitoringMetadata" (list . .Values.alerts.labels) | nindent 2 }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
