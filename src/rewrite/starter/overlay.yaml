# my-name: this first line is what `render list` shows.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# To reuse patches (`render list` names them):
# components:
# - ../../patches/service-nodeport
patches:
# With no name in its target, this patch can be aimed: --overlay my-name@SERVICE
- target:
    kind: Service
  patch: |
    kind: Service
    metadata:
      name: any
      annotations:
        example.com/overlay: "my-name"
