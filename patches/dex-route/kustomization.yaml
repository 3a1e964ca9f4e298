# Adds an Istio Gateway and VirtualService that lead to dex.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- route.yaml
- names.yaml
# Taking these from dex's Service also stops a rendering that has no dex.
replacements:
- source: {kind: Service, name: dex, fieldPath: "spec.ports.0.port"}
  targets:
  - select: {kind: VirtualService, name: dex}
    fieldPaths:
    - spec.http.0.route.0.destination.port.number
- source: {kind: Service, name: dex, fieldPath: metadata.namespace}
  targets:
  - select: {group: networking.istio.io, name: dex}
    fieldPaths:
    - metadata.namespace
  - select: {kind: FinalReplacements, name: dex-route}
    fieldPaths:
    - metadata.namespace
