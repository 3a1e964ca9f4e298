apiVersion: v1
kind: Service
metadata:
  name: "my-name"
spec:
  type: ClusterIP
  selector:
    app: "my-name"
  ports:
  - name: http
    port: 80
    targetPort: 8080
