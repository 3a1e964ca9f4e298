kind: Component
namespace: acme
components:
- ../gateway-loadbalancer
- ../dex-behind-gateway
- ../dex-on-etcd-tls
- ../dex-secrets
patches:
- target:
    kind: ConfigMap
    name: dex
  patch: |
    - op: replace
      path: /data/config.yaml/issuer
      value: https://login.example.org/dex
    - op: remove
      path: /data/config.yaml/enablePasswordDB
    - op: add
      path: /data/config.yaml/connectors/-
      value:
        type: github
        id: github
        name: GitHub
        config:
          clientID: $GITHUB_CLIENT_ID
          clientSecret: $GITHUB_CLIENT_SECRET
          orgs:
          - name: acme
    - op: add
      path: /data/config.yaml/staticClients/-
      value:
        id: portal
        name: Portal
        secretEnv: PORTAL_SECRET
        redirectURIs:
        - https://portal.example.org/callback
