apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "greeter.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "greeter.labels" . | nindent 4 }}
