# Gives dex each key of the Secret dex-secrets as a variable.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Deployment, name: dex, fieldSelector: "!spec.template.spec.containers[name=dex].envFrom"}
  patch: |
    - {op: add, path: "/spec/template/spec/containers/[name=dex]/envFrom", value: []}
- target: {kind: Deployment, name: dex}
  patch: |
    - op: add
      path: /spec/template/spec/containers/[name=dex]/envFrom/-
      value: {secretRef: {name: dex-secrets}}
