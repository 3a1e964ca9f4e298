# Has dex speak TLS to etcd, with the client certificate in the Secret dex-etcd-client.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../dex-etcd-storage
resources:
- scheme.yaml
patches:
- target: {kind: ConfigMap, name: dex}
  patch: |
    - op: add
      path: /data/config.yaml/storage/config/ssl
      value:
        caFile: /etc/dex/etcd/ca.crt
        certFile: /etc/dex/etcd/tls.crt
        keyFile: /etc/dex/etcd/tls.key
- target: {kind: Deployment, name: dex}
  patch: |
    - op: add
      path: /spec/template/spec/containers/[name=dex]/volumeMounts/-
      value: {name: etcd-client, mountPath: /etc/dex/etcd, readOnly: true}
    - op: add
      path: /spec/template/spec/volumes/-
      value: {name: etcd-client, secret: {secretName: dex-etcd-client, defaultMode: 0440}}
