# Is nodeport, with external-dns records that name only the nodes that run the pods.
#
# Needs from the cluster: external-dns, with the source `service`.
# A site must set: dex's issuer, whose host names dex's record, and the gateway's host name.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/service-nodeport
- ../../patches/service-node-dns
