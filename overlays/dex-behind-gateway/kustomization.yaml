# Routes to dex through the gateway, which ends TLS, so dex can stay ClusterIP.
#
# Needs from the cluster: Istio, and a TLS Secret named dex-gateway-tls in the gateway's namespace. The
# gateway speaks plain HTTP to dex, so together with dex-tls it also needs a DestinationRule.
# A site must set: dex's issuer, whose host the route takes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/dex-route
