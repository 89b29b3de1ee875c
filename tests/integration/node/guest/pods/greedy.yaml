# Two containers that take every process they can, and keep them.
apiVersion: v1
kind: Pod
metadata:
  name: greedy
spec:
  restartPolicy: Never
  containers:
    - name: first
      image: localhost/runtier-busybox:test
      command: [probe, forks, "300", hold]
    - name: second
      image: localhost/runtier-busybox:test
      command: [probe, forks, "300", hold]
