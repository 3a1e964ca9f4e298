# A three-member etcd cluster for applications, on port 2379.
#
# Needs from the cluster: three nodes, a default StorageClass, and a network plugin that enforces
# NetworkPolicy. Without the overlay etcd-tls, that policy is all that guards the data.
# A site must set: the label `etcd-client: "true"` on each pod that uses it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- services.yaml
- statefulset.yaml
- members.yaml
- network-policy.yaml
- disruption-budget.yaml
