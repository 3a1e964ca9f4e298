# A patch of the endpoint would conflict with dex-on-etcd, where a site lists both.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: dex-endpoint-scheme
  namespace: auth
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- sourceValue: https
  targets:
  - select: {kind: ConfigMap, name: dex}
    fieldPaths: [data.config\.yaml.storage.config.endpoints.*]
    pattern: '^(http)://'
