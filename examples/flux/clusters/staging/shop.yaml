apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  targetNamespace: shop
  interval: 10m
  prune: true
  postBuild:
    substitute:
      SERVICE_TYPE: ClusterIP
