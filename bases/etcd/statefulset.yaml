apiVersion: v1
kind: ServiceAccount
metadata:
  name: etcd
  namespace: etcd
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: etcd
  namespace: etcd
  labels:
    app: etcd
spec:
  # This must agree with --initial-cluster.
  replicas: 3
  serviceName: etcd-peers
  # One member of three is never ready alone, so starting them in order would deadlock.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: etcd
  template:
    metadata:
      labels:
        app: etcd
    spec:
      serviceAccountName: etcd
      # The Service would add ETCD_* variables, which etcd reads as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels:
                app: etcd
      containers:
      - name: etcd
        image: quay.io/coreos/etcd:v3.7.4
        command: [/usr/local/bin/etcd]
        # Kubernetes expands these $(NAME)s from `env`. With the scheme there, etcd-tls and etcd-single
        # write different fields and can be combined. etcd-single expects --initial-cluster to be first.
        args:
        - --initial-cluster=etcd-0=$(SCHEME)://etcd-0.etcd-peers.$(POD_NAMESPACE).svc:2380,etcd-1=$(SCHEME)://etcd-1.etcd-peers.$(POD_NAMESPACE).svc:2380,etcd-2=$(SCHEME)://etcd-2.etcd-peers.$(POD_NAMESPACE).svc:2380
        - --initial-cluster-state=new
        - --initial-cluster-token=etcd
        - --name=$(POD_NAME)
        - --data-dir=/var/lib/etcd/data
        - --listen-client-urls=$(SCHEME)://0.0.0.0:2379
        - --listen-peer-urls=$(SCHEME)://0.0.0.0:2380
        - --listen-metrics-urls=http://0.0.0.0:2381
        - --advertise-client-urls=$(SCHEME)://$(POD_NAME).etcd-peers.$(POD_NAMESPACE).svc:2379
        - --initial-advertise-peer-urls=$(SCHEME)://$(POD_NAME).etcd-peers.$(POD_NAMESPACE).svc:2380
        - --auto-compaction-retention=1h
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: SCHEME, value: http}
        ports:
        - {name: client, containerPort: 2379, protocol: TCP}
        - {name: peer, containerPort: 2380, protocol: TCP}
        - {name: metrics, containerPort: 2381, protocol: TCP}
        # The metrics port answers without a client certificate and serves no data.
        startupProbe:
          httpGet: {path: /livez, port: metrics}
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /livez, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 200m, memory: 512Mi}
          limits: {cpu: "2", memory: 2Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: data, mountPath: /var/lib/etcd}
  # A member that comes back without its data refuses to start, so an emptyDir would not do.
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 8Gi
