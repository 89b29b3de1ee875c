# What the pods on the nodes may do.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: runtier
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtier
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  # It bears the annotation that forces a removal.
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], resourceNames: [runtier], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runtier
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtier}
subjects:
  - {kind: ServiceAccount, name: runtier, namespace: {{ quote .Release.Namespace }}}
---
# RBAC can only grant every field of every node. This leaves a pod three keys of its own node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: runtier-installer
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: is-the-installer
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:runtier'
  variables:
    - name: both
      expression: "[dyn(object).metadata, dyn(oldObject).metadata]"
  validations:
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
        == [object.metadata.name]
      reason: Forbidden
      message: runtier's installer may change only the node that it runs on
    - expression: >-
        object.spec == oldObject.spec
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && dyn(object).metadata.?ownerReferences == dyn(oldObject).metadata.?ownerReferences
        && variables.both.all(one,
        one.?labels.orValue({}).all(key, key in ['runtier.ready', 'runtier.status']
        || object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])
        && one.?annotations.orValue({}).all(key, key == 'runtier.reason'
        || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))
      reason: Forbidden
      message: runtier's installer may change only runtier.ready, runtier.status and runtier.reason
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: runtier-installer
  labels: {{- include "runtier.labels" "installer" | nindent 4 }}
spec:
  policyName: runtier-installer
  validationActions: [Deny]
