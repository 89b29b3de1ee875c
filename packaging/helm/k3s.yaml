# Values for k3s. Untested: containerd's paths are from its documentation.
containerd:
  config: /var/lib/rancher/k3s/agent/etc/containerd/config.toml
  generated: true
  restart: [sh, -c, "if systemctl is-enabled --quiet k3s; then systemctl restart k3s; else systemctl restart k3s-agent; fi"]
policy:
  runtimes:
    runc:
      path: /var/lib/rancher/k3s/data/current/bin/runc
