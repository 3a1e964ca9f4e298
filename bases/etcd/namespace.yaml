apiVersion: v1
kind: Namespace
metadata:
  name: etcd
  # Removing this base must not take along what others have put in the namespace.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
