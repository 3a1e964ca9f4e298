# dex, an OpenID Connect provider, on port 5556.
#
# Needs from the cluster: nothing. It keeps its state in custom resources that it defines itself.
# A site must set: `issuer` in config.yaml, to the URL that clients use, and its own connectors and
# clients. `render init overlay NAME --from login` starts an overlay that does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- rbac.yaml
- service.yaml
- deployment.yaml
- disruption-budget.yaml
- callbacks.yaml
# The generated name ends in a hash, so a new configuration restarts the pods.
configMapGenerator:
- name: dex
  namespace: auth
  files:
  - config.yaml
