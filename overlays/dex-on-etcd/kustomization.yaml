# Has dex keep its state in the base etcd, and need no rights in the cluster.
#
# A dex that is running starts afresh: its keys and sessions are not carried over.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/dex-etcd-storage
