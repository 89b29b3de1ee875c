# What a runtime cannot see, checked in every namespace that has the label runtier.confine.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: runtier
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods]
      # A status update can change annotations too.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods/status]
  variables:
    # The class and volumes never change, and pods older than the label must stay deletable.
    - name: exists
      expression: request.operation == 'UPDATE'
    - name: volumes
      expression: object.spec.?volumes.orValue([])
  validations:
    - expression: >-
        variables.exists || object.spec.?runtimeClassName.orValue('')
        in ['runtier', 'runtier-standard', 'runtier-untrusted']
      reason: Forbidden
      message: >-
        this namespace is confined; set runtimeClassName to runtier, runtier-standard or
        runtier-untrusted
    - expression: variables.exists || !variables.volumes.exists(v, has(v.hostPath))
      reason: Forbidden
      message: hostPath volumes are not allowed here; use an emptyDir or a persistent volume claim
    - expression: >-
        variables.exists || !variables.volumes.exists(v,
        v.?projected.?sources.orValue([]).exists(s, has(s.serviceAccountToken)))
      reason: Forbidden
      message: >-
        service-account tokens are not allowed here; set automountServiceAccountToken to false, and
        remove serviceAccountToken from projected volumes
    # containerd passes on "runtier.*" in lower case alone.
    - expression: >-
        variables.exists || object.metadata.?annotations.orValue({}).all(key,
        !key.lowerAscii().startsWith('runtier.') || key.startsWith('runtier.'))
      reason: Forbidden
      message: runtier's annotations are in lower case, as in runtier.tier
    - expression: >-
        !variables.exists || ['runtier.tier', 'runtier.profile', 'runtier.lifetime',
        'runtier.writable'].all(key,
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
      reason: Forbidden
      message: runtier's annotations cannot change; create a new pod
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: runtier
spec:
  policyName: runtier
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: runtier.confine, operator: Exists}
---
# Kubernetes fills a Secret of this type with a token, and in a pod it looks like any other Secret.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: runtier-token-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [secrets]
  validations:
    - expression: object.?type.orValue('') != 'kubernetes.io/service-account-token'
      reason: Forbidden
      message: service-account tokens are not allowed here, in Secrets either
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: runtier-token-secrets
spec:
  policyName: runtier-token-secrets
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: runtier.confine, operator: Exists}
