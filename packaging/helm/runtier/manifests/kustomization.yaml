apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: runtier
resources:
  - runtime-classes.yaml
  - admission.yaml
  - memory-warning.yaml
