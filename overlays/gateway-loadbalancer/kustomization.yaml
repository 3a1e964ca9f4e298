# Opens the gateway alone through a load balancer, with an external-dns record for the issuer's host.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../../patches/gateway-loadbalancer
