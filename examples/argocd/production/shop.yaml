apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example.org/shop.git
    path: apps/shop
    kustomize:
      patches:
      - target: {kind: Service, name: shop}
        patch: '[{"op": "replace", "path": "/spec/type", "value": "LoadBalancer"}]'
