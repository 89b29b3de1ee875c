# A shell for an agent's commands at the untrusted tier. Replace the image with one that has the
# agent's tools, and run commands with: kubectl exec agent-shell -- sh -c COMMAND
apiVersion: v1
kind: Pod
metadata:
  name: agent-shell
  annotations:
    runtier.tier: untrusted
spec:
  runtimeClassName: runtier
  automountServiceAccountToken: false
  enableServiceLinks: false
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  containers:
    - name: shell
      image: registry.example/agent-tools:1.0
      command: [sleep, "86400"]
      workingDir: /workspace
      volumeMounts:
        - name: workspace
          mountPath: /workspace
      # Under gVisor the pod's limits count, and a pod has them only if all its containers do.
      resources:
        requests:
          cpu: 100m
        limits:
          cpu: "1"
          memory: 512Mi
  volumes:
    - name: workspace
      emptyDir:
        sizeLimit: 1Gi
