# A server and its client, in one gVisor sandbox.
apiVersion: v1
kind: Pod
metadata:
  name: sandboxed
  annotations:
    runtier.tier: untrusted
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  containers:
    - name: server
      image: localhost/runtier-busybox:test
      command: [probe, listen, tcp, "8080"]
    - name: client
      image: localhost/runtier-busybox:test
      command:
        - sh
        - -c
        - |
          reach 20000 tcp/203.0.113.20/9000 udp/203.0.113.20/9000
          reach 60000 tcp/127.0.0.1/8080 tcp/203.0.113.10/9000 udp/203.0.113.53/53
          probe report
          echo done
