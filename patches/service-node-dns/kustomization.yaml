# Asks external-dns for records of the gateway and dex that name the nodes they run on.
#
# dex's host name is the issuer's, and so is the gateway's if it routes to dex. A patch for a Service by
# name sets another. external-dns reads only one of the two annotation prefixes, and changed it in v0.22.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- host.yaml
patches:
# With Local, a node without a pod does not answer, and external-dns leaves it out.
- target: {group: ^$, kind: Service, name: istio-ingressgateway|dex}
  patch: |
    - {op: add, path: /spec/externalTrafficPolicy, value: Local}
# These targets are patterns so that a site's patch for one name overrides them without a conflict.
- target: {group: ^$, kind: Service, name: istio-ingressgateway|dex, fieldSelector: metadata.name=istio-ingressgateway}
  patch: &gateway |
    kind: Service
    metadata:
      name: any
      annotations:
        external-dns.kubernetes.io/hostname: gateway.example.com
        external-dns.alpha.kubernetes.io/hostname: gateway.example.com
- target: {group: ^$, kind: Service, name: istio-ingressgateway|dex, fieldSelector: metadata.name=dex}
  patch: &dex |
    kind: Service
    metadata:
      name: any
      annotations:
        external-dns.kubernetes.io/hostname: dex.example.com
        external-dns.alpha.kubernetes.io/hostname: dex.example.com
# After a prefix or a suffix, the label tells the two apart.
- target: {group: ^$, kind: Service, name: istio-ingressgateway|dex, fieldSelector: "metadata.name!=istio-ingressgateway,metadata.labels.app=istio-ingressgateway"}
  patch: *gateway
- target: {group: ^$, kind: Service, name: istio-ingressgateway|dex, fieldSelector: "metadata.name!=dex,metadata.labels.app=dex"}
  patch: *dex
