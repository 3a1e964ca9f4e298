# Gives dex the keys of the Secret dex-secrets, for `$NAME` and `secretEnv` in its settings.
#
# Needs from the cluster: that Secret, in dex's namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/dex-secret-variables
