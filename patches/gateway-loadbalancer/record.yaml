# For external-dns, which reads only one of the two prefixes.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: gateway-record
  namespace: istio-system
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- source: {kind: ConfigMap, name: dex, fieldPath: data.config\.yaml.issuer, pattern: '//([^/:\[]+)'}
  targets:
  - select: {group: ^$, kind: Service, name: istio-ingressgateway}
    fieldPaths:
    - metadata.annotations.[external-dns.kubernetes.io/hostname]
    - metadata.annotations.[external-dns.alpha.kubernetes.io/hostname]
    create: true
