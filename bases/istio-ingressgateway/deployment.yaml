apiVersion: apps/v1
kind: Deployment
metadata:
  name: istio-ingressgateway
  namespace: istio-system
  labels:
    app: istio-ingressgateway
    istio: ingressgateway
spec:
  # There is no `replicas`: each apply would undo what the autoscaler chose.
  selector:
    matchLabels:
      app: istio-ingressgateway
      istio: ingressgateway
  template:
    metadata:
      labels:
        app: istio-ingressgateway
        istio: ingressgateway
        istio.io/dataplane-mode: none
        sidecar.istio.io/inject: "false"
      annotations:
        prometheus.io/path: /stats/prometheus
        prometheus.io/port: "15020"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: istio-ingressgateway
      securityContext:
        runAsNonRoot: true
        runAsUser: 1337
        runAsGroup: 1337
        fsGroup: 1337
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app: istio-ingressgateway
      containers:
      - name: istio-proxy
        image: docker.io/istio/proxyv2:1.31.6
        args: [proxy, router, --domain, $(POD_NAMESPACE).svc.cluster.local]
        ports:
        - {name: http2, containerPort: 8080, protocol: TCP}
        - {name: https, containerPort: 8443, protocol: TCP}
        - {name: status-port, containerPort: 15021, protocol: TCP}
        - {name: http-envoy-prom, containerPort: 15090, protocol: TCP}
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: INSTANCE_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
        - {name: SERVICE_ACCOUNT, valueFrom: {fieldRef: {fieldPath: spec.serviceAccountName}}}
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: ISTIO_META_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: ISTIO_CPU_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}}
        - {name: CA_ADDR, value: "istiod.istio-system.svc:15012"}
        - {name: PILOT_CERT_PROVIDER, value: istiod}
        - {name: TRUST_DOMAIN, value: cluster.local}
        - {name: ISTIO_META_MESH_ID, value: cluster.local}
        - {name: ISTIO_META_CLUSTER_ID, value: Kubernetes}
        - {name: ISTIO_META_WORKLOAD_NAME, value: istio-ingressgateway}
        - {name: ISTIO_META_UNPRIVILEGED_POD, value: "true"}
        # No liveness probe: restarting a proxy that has lost istiod would drop its last good routes.
        readinessProbe:
          httpGet: {path: /healthz/ready, port: status-port}
          periodSeconds: 2
          failureThreshold: 30
        resources:
          requests: {cpu: 100m, memory: 128Mi}
          limits: {cpu: "2", memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: root-certificate, mountPath: /var/run/secrets/istio, readOnly: true}
        - {name: mesh-config, mountPath: /etc/istio/config, readOnly: true}
        - {name: token, mountPath: /var/run/secrets/tokens, readOnly: true}
        - {name: pod-info, mountPath: /etc/istio/pod, readOnly: true}
        - {name: proxy-config, mountPath: /etc/istio/proxy}
        - {name: proxy-data, mountPath: /var/lib/istio/data}
        - {name: workload-socket, mountPath: /var/run/secrets/workload-spiffe-uds}
        - {name: credential-socket, mountPath: /var/run/secrets/credential-uds}
        - {name: workload-credentials, mountPath: /var/run/secrets/workload-spiffe-credentials}
      volumes:
      - name: root-certificate
        configMap: {name: istio-ca-root-cert}
      - name: mesh-config
        configMap: {name: istio, optional: true}
      - name: token
        projected:
          sources:
          - serviceAccountToken: {audience: istio-ca, expirationSeconds: 43200, path: istio-token}
      - name: pod-info
        downwardAPI:
          items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: annotations, fieldRef: {fieldPath: metadata.annotations}}
      - {name: proxy-config, emptyDir: {}}
      - {name: proxy-data, emptyDir: {}}
      - {name: workload-socket, emptyDir: {}}
      - {name: credential-socket, emptyDir: {}}
      - {name: workload-credentials, emptyDir: {}}
