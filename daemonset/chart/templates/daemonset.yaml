{{- $onNodeAddress := or .Values.listen.onNodeAddress .Values.podMonitor.enabled }}
{{- /* With no type, the runtime makes such a folder where it is missing. /run is always writable. */}}
{{- $records := list "/run/systemd/units" "/run/udev/data" }}
{{- $hostPaths := concat (list "/proc" "/sys" "/etc" "/usr") $records .Values.extraHostPaths }}
{{- /* The directory, because a mount of the socket goes stale when the runtime restarts. */}}
{{- with .Values.criSocket }}{{ $hostPaths = append $hostPaths (dir .) }}{{ end }}
{{- $hostPaths = uniq $hostPaths }}
{{- /* Variables and not flags, so that a command run with kubectl exec has the agent's settings. */}}
{{- $settings := dict
  "HOSTCAPS_HOST_ROOT" "/host"
  "HOSTCAPS_CONFIG" "/etc/hostcaps/config.yaml"
  "HOSTCAPS_CLOUD" .Values.cloud
  "HOSTCAPS_LISTEN" (printf "%s:%v" ($onNodeAddress | ternary "[$(HOST_IP)]" "127.0.0.1") .Values.listen.port)
  "HOSTCAPS_LOG_LEVEL" .Values.logLevel
  "HOSTCAPS_LOG_FORMAT" .Values.logFormat
  "HOSTCAPS_CRI_SOCKET" (.Values.criSocket | default "" | replace "$" "$$") }}
{{- /* A server-side apply refuses two variables of one name. */}}
{{- range .Values.extraEnv }}{{ $_ := unset $settings (toString .name) }}{{ end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchLabels:
      {{- include "hostcaps.labels" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ toJson .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- merge (include "hostcaps.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "hostcaps.name" . }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      # Works before the network plugin does, and reaches AWS's and GKE's real metadata.
      hostNetwork: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      affinity:
        {{- include "hostcaps.affinity" (list .Values.affinity list) | nindent 8 }}
      {{- range $key := list "nodeSelector" "tolerations" "imagePullSecrets" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        {{- if .Values.criSocket }}
        # The socket's group.
        supplementalGroups: [0]
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hostcaps
          {{- include "hostcaps.image" . | nindent 10 }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            {{- if $onNodeAddress }}
            - name: HOST_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            {{- end }}
            {{- if .Values.apiServer.host }}
            - name: KUBERNETES_SERVICE_HOST
              value: {{ quote .Values.apiServer.host }}
            - name: KUBERNETES_SERVICE_PORT
              value: {{ quote .Values.apiServer.port }}
            {{- end }}
            {{- range $name, $value := $settings }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- if $onNodeAddress }}
          ports:
            - name: metrics
              containerPort: {{ .Values.listen.port }}
          {{- end }}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            httpGet:
              {{- if not $onNodeAddress }}
              host: 127.0.0.1
              {{- end }}
              port: {{ $.Values.listen.port }}
              path: {{ $path }}
            initialDelaySeconds: 1
            periodSeconds: {{ eq $probe "livenessProbe" | ternary 60 30 }}
            timeoutSeconds: 5
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/hostcaps
              readOnly: true
            {{- range $index, $path := $hostPaths }}
            - name: host-{{ $index }}
              mountPath: {{ printf "/host%s" $path | quote }}
              readOnly: true
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "hostcaps.name" . }}
        {{- range $index, $path := $hostPaths }}
        - name: host-{{ $index }}
          hostPath:
            path: {{ quote $path }}
            {{- if not (has $path $records) }}
            type: Directory
            {{- end }}
        {{- end }}
