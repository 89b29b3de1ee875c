# Values for RKE2. Untested: containerd's paths are from its documentation.
containerd:
  config: /var/lib/rancher/rke2/agent/etc/containerd/config.toml
  generated: true
  restart: [sh, -c, "if systemctl is-enabled --quiet rke2-server; then systemctl restart rke2-server; else systemctl restart rke2-agent; fi"]
policy:
  runtimes:
    runc:
      path: /var/lib/rancher/rke2/bin/runc
