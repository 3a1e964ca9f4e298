# Has dex's record follow the issuer's host.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: dex-record
  namespace: auth
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- source: {kind: ConfigMap, name: dex, fieldPath: data.config\.yaml.issuer, pattern: '//([^/:\[]+)'}
  targets:
  - select: {group: ^$, kind: Service, name: dex}
    fieldPaths:
    - metadata.annotations.[external-dns.kubernetes.io/hostname]
    - metadata.annotations.[external-dns.alpha.kubernetes.io/hostname]
    pattern: '^(dex\.example\.com)$'
