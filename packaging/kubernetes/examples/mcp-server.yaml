# A third-party MCP server at the standard tier. Replace the image with the server's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcp-server
spec:
  selector:
    matchLabels:
      app: mcp-server
  template:
    metadata:
      labels:
        app: mcp-server
      annotations:
        # Besides /tmp, /var/tmp, /run and HOME.
        runtier.writable: /var/cache/mcp
    spec:
      runtimeClassName: runtier-standard
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: server
          image: registry.example/mcp-server:1.0
          ports:
            - name: mcp
              containerPort: 8080
          readinessProbe:
            tcpSocket:
              port: mcp
          resources:
            requests:
              cpu: 50m
            limits:
              cpu: 500m
              memory: 256Mi
---
apiVersion: v1
kind: Service
metadata:
  name: mcp-server
spec:
  selector:
    app: mcp-server
  ports:
    - port: 80
      targetPort: mcp
