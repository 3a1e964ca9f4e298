# Keeps the route at the issuer's host, and with the dex and the gateway of its own copy.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: dex-route
  namespace: auth
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- source: {kind: ConfigMap, name: dex, fieldPath: data.config\.yaml.issuer, pattern: '//([^/:\[]+)'}
  targets:
  - select: {kind: Gateway, name: dex}
    fieldPaths: [spec.servers.*.hosts.*]
    pattern: &placeholder '^(dex\.example\.com)$'
  - select: {kind: VirtualService, name: dex}
    fieldPaths: [spec.hosts.*]
    pattern: *placeholder
  - select: {group: ^$, kind: Service, name: istio-ingressgateway}
    fieldPaths:
    - metadata.annotations.[external-dns.kubernetes.io/hostname]
    - metadata.annotations.[external-dns.alpha.kubernetes.io/hostname]
    pattern: '^(gateway\.example\.com)$'
- source: {group: ^$, kind: Service, name: dex, fieldPath: metadata.namespace}
  targets:
  - select: {kind: VirtualService, name: dex}
    fieldPaths: &destinations [spec.http.*.route.*.destination.host]
    pattern: '^dex\.(auth)\.svc'
- source: {group: ^$, kind: Service, name: dex}
  targets:
  - select: {kind: VirtualService, name: dex}
    fieldPaths: *destinations
    pattern: '^(dex)\.[^.]+\.svc'
  # For a prefix that came before the route.
  - select: {group: networking.istio.io, kind: Gateway|VirtualService, name: dex}
    fieldPaths: [metadata.name]
    pattern: ^(dex)$
- source: {kind: Gateway, name: dex}
  targets:
  - select: {kind: VirtualService, name: dex}
    fieldPaths: [spec.gateways.*]
    pattern: ^(dex)$
# A Gateway selects pods in every namespace, so `istio: ingressgateway` alone would take in other copies.
- source: {kind: Deployment, name: istio-ingressgateway}
  targets:
  - select: {kind: Deployment, name: istio-ingressgateway}
    fieldPaths: [spec.template.metadata.labels.gateway-name]
    create: true
  - select: &gateway {kind: Gateway, name: dex, fieldSelector: spec.selector.istio=ingressgateway}
    fieldPaths: [spec.selector.gateway-name]
    create: true
- source: {kind: Deployment, name: istio-ingressgateway, fieldPath: metadata.namespace}
  targets:
  - select: {kind: Deployment, name: istio-ingressgateway}
    fieldPaths: [spec.template.metadata.labels.gateway-namespace]
    create: true
  - select: *gateway
    fieldPaths: [spec.selector.gateway-namespace]
    create: true
