# Istio's ingress gateway, on ports 80 and 443.
#
# Needs from the cluster: istiod in istio-system, of the image's version, and the metrics API for
# the autoscaler. Nothing listens until a Gateway selects `istio: ingressgateway`.
# Istio's profile `default` installs a gateway of the same name, which this would replace.
# A site must set: its host names, in its own Gateways.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- rbac.yaml
- service.yaml
- deployment.yaml
- availability.yaml
