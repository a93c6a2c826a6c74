apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "greeter.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "greeter.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "greeter.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "greeter.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "greeter.serviceAccountName" . | quote }}
      containers:
        - name: manager
          image: {{ .Values.image | quote }}
          args:
            {{- /* The generated helper keeps this flag and the Roles in step. */}}
            - --watch-namespaces={{ include "greeter.rbac.watchNamespaces" . }}
            - --leader-election-id={{ include "greeter.fullname" . }}
            - --leader-election-namespace={{ .Release.Namespace }}
            - --metrics-bind-address=:8080
            - --metrics-secure={{ .Values.metrics.secure }}
          ports:
            - name: metrics
              containerPort: 8080
