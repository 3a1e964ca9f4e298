# A company's login, to copy and fill in: render init overlay NAME --from login
#
# Needs from the cluster: the Secrets that the overlays below describe.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Uncomment to put all three bases in one namespace.
# namespace: login
components:
- ../dex-behind-gateway
- ../dex-on-etcd-tls
- ../dex-secrets
# Uncomment to open it to the internet.
# - ../gateway-loadbalancer
patches:
- target: {kind: ConfigMap, name: dex}
  patch: |
    # Fill in your host. The route, the DNS record and each connector's redirectURI follow it.
    - op: replace
      path: /data/config.yaml/issuer
      value: https://dex.example.com/dex
    # Leave this out if you also want dex's own users and passwords.
    - op: remove
      path: /data/config.yaml/enablePasswordDB
    # One of these for each way to log in. $NAME is a key of the Secret dex-secrets.
    - op: add
      path: /data/config.yaml/connectors/-
      value:
        type: github
        id: github
        name: GitHub
        config:
          clientID: $GITHUB_CLIENT_ID
          clientSecret: $GITHUB_CLIENT_SECRET
          # Fill in your organisation. Without `orgs`, every GitHub user gets in.
          orgs:
          - name: YOUR_ORGANISATION
    # One of these for each application. Fill in its names and where it takes users back.
    - op: add
      path: /data/config.yaml/staticClients/-
      value:
        id: portal
        name: Portal
        secretEnv: PORTAL_SECRET
        redirectURIs:
        - https://portal.example.com/callback
