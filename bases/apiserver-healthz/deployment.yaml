apiVersion: apps/v1
kind: Deployment
metadata:
  name: apiserver-healthz
  namespace: kube-system
  labels:
    app: apiserver-healthz
spec:
  replicas: 2
  selector:
    matchLabels:
      app: apiserver-healthz
  template:
    metadata:
      labels:
        app: apiserver-healthz
    spec:
      serviceAccountName: apiserver-healthz
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: proxy
        image: registry.k8s.io/kubectl:v1.36.5
        command: [kubectl]
        args:
        - proxy
        - --port=8001
        - --address=0.0.0.0
        - --accept-hosts=.*
        # Unanchored, this would also forward /api/v1/namespaces/healthz.
        - --accept-paths=^/(healthz|readyz|livez)$
        # Every method but GET.
        - --reject-methods=^([^G]|G[^E]|GE[^T]|GET.)
        ports:
        - {name: http, containerPort: 8001, protocol: TCP}
        # Only the proxy is probed: it has to stay up to report an API server that is down.
        livenessProbe:
          tcpSocket: {port: http}
        readinessProbe:
          tcpSocket: {port: http}
        resources:
          requests: {cpu: 10m, memory: 32Mi}
          limits: {cpu: 200m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
