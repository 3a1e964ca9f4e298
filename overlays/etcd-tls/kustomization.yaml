# Has etcd use TLS and ask clients and peers for a certificate.
#
# Needs from the cluster: a Secret named etcd-tls in etcd's namespace, with ca.crt, tls.crt and
# tls.key. docs/catalogue.md shows how to make it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/etcd-client-certificates
