# dex at login.example.org, behind the gateway.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ConfigMap, name: dex}
  patch: |
    - {op: replace, path: /data/config.yaml/issuer, value: "https://login.example.org/dex"}
