# my-name: this first line is what `render list` shows.
# Add your manifests under `resources`. Keep Services closed here, and open them with overlays.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- service.yaml
