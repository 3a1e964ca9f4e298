apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  type: ${SERVICE_TYPE:=ClusterIP}
  selector: {app: shop}
  ports:
  - {name: http, port: 80, targetPort: 8080}
