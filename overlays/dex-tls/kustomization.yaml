# Has dex serve HTTPS.
#
# Needs from the cluster: a TLS Secret named dex-tls in dex's namespace. Restart dex when it is renewed.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/dex-https
