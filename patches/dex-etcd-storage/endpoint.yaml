# Keeps dex with the etcd of its own copy.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: dex-endpoint
  namespace: auth
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- source: {group: ^$, kind: Service, name: etcd, fieldPath: metadata.namespace}
  targets:
  - select: {kind: ConfigMap, name: dex}
    fieldPaths: [data.config\.yaml.storage.config.endpoints.*]
    pattern: '//etcd\.(etcd)\.svc'
- source: {group: ^$, kind: Service, name: etcd}
  targets:
  - select: {kind: ConfigMap, name: dex}
    fieldPaths: [data.config\.yaml.storage.config.endpoints.*]
    pattern: '//(etcd)\.[^.]+\.svc'
