# Each handler is a runtime in containerd's configuration. Pods of these classes are scheduled only
# to nodes labelled runtier.ready=true.
#
# There is no class for the trusted tier: a pod's author picks the class, so only a namespace rule
# in the node's policy can go below the default tier.

# The node's default tier or its rule for the namespace, raised by the runtier.tier annotation.
# That may be untrusted, so the overhead is gVisor's.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: runtier
handler: runtier
scheduling:
  nodeSelector:
    runtier.ready: "true"
overhead:
  podFixed:
    cpu: 50m
    memory: 64Mi
---
# At least standard. The overhead is the pause container's.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: runtier-standard
handler: runtier-standard
scheduling:
  nodeSelector:
    runtier.ready: "true"
overhead:
  podFixed:
    memory: 4Mi
---
# Always untrusted. The overhead is gVisor's kernel and file proxies, and runtier's keepers.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: runtier-untrusted
handler: runtier-untrusted
scheduling:
  nodeSelector:
    runtier.ready: "true"
overhead:
  podFixed:
    cpu: 50m
    memory: 64Mi
