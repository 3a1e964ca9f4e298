# Gives each connector that needs a redirectURI, and has none, the issuer's.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: dex-callbacks
  namespace: auth
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- sourceValue: https://dex.example.com/dex/callback
  targets:
  - select: {kind: ConfigMap, name: dex}
    fieldPaths:
    - data.config\.yaml.connectors.[type=^(bitbucket-cloud|git(ea|hub|lab)|google|linkedin|microsoft|oauth|oidc|openshift|saml)$].config.redirectURI
    create: true
- source: {kind: ConfigMap, name: dex, fieldPath: data.config\.yaml.issuer, pattern: '^(.*[^/])'}
  targets:
  - select: {kind: ConfigMap, name: dex}
    fieldPaths: [data.config\.yaml.connectors.*.config.redirectURI]
    pattern: '^(https://dex\.example\.com/dex)/callback$'
