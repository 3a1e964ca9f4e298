apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - git:
      repoURL: https://git.example.org/shop.git
      revision: HEAD
      directories: [{path: apps/*}]
  template:
    metadata: {name: "{{ .path.basename }}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.org/shop.git", path: "{{ .path.path }}"}
      destination: {name: in-cluster, namespace: "{{ .path.basename }}"}
