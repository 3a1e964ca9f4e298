# Is dex-on-etcd with etcd-tls, and a client certificate for dex.
#
# Needs from the cluster: the Secret that etcd-tls describes, and one named dex-etcd-client in dex's
# namespace, with ca.crt, tls.crt and tls.key. docs/catalogue.md shows how to make both.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/etcd-client-certificates
- ../../patches/dex-etcd-certificate
