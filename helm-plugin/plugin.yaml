# Applies overlays to a chart, with the `render` on PATH:
#   helm install shop ./chart --post-renderer render --post-renderer-args --overlay=nodeport@shop
apiVersion: v1
name: render
version: 0.1.0
type: postrenderer/v1
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: render
    args: [post-render]
