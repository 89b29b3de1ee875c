# The RuntimeClasses and admission policies alone, for nodes that have runtier's package.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../helm/runtier/manifests
