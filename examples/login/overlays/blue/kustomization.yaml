kind: Component
namespace: blue
namePrefix: blue-
components:
- ../acme
patches:
- target:
    kind: ConfigMap
  patch: |
    - op: replace
      path: /data/config.yaml/issuer
      value: https://blue.example.org/dex
