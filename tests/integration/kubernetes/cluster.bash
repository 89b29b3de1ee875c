# A one-node Kubernetes cluster: etcd, the API server, containerd and the kubelet.
#
# Without cluster_start_controllers, pods must name their node. The node makes a bridge and mounts
# over CLUSTER_STATE: start it only in private namespaces or a disposable machine.
#
#     cluster_start_control_plane
#     cluster_start_node IMAGE_ARCHIVE...    # one of them holds $CLUSTER_PAUSE_IMAGE
#     kubectl ...
#     cluster_stop_node
#     cluster_stop_control_plane

: "${CLUSTER_DIR:=/run/cluster}"        # configuration, sockets and logs
: "${CLUSTER_BIN:=${RUNTIER_CACHE:-/var/cache/runtier-test}/kubernetes/bin}"
: "${CLUSTER_CONTAINERD_BIN:=/usr/bin}" # containerd, its shim and ctr
: "${CLUSTER_CGROUP_DRIVER:=cgroupfs}"  # or systemd
: "${CLUSTER_HANDLERS:=}"               # words of the form HANDLER=PROGRAM, besides runc
: "${CLUSTER_KUBELET_CONFIG:=}"         # more lines for the kubelet's configuration
: "${CLUSTER_CONTAINERD_CONFIG:=$CLUSTER_DIR/containerd.toml}"
: "${CLUSTER_API_ADDRESS:=127.0.0.1}" # where the API server listens
: "${CLUSTER_PAUSE_IMAGE:=runtier.test/pause:1}"
: "${CLUSTER_DEADLINE:=120}" # seconds

# Documentation ranges. Pods have routes to the Services and to CLUSTER_OUTSIDE, for a test's
# listeners, and no other.
CLUSTER_NODE=node
CLUSTER_GATEWAY=203.0.113.1
CLUSTER_PODS=203.0.113.0/24
CLUSTER_SERVICES=198.51.100.0/24
CLUSTER_API_SERVICE=198.51.100.1
CLUSTER_OUTSIDE=192.0.2.0/24
CLUSTER_ROUTES=("$CLUSTER_OUTSIDE" "$CLUSTER_SERVICES")
CLUSTER_DNS=192.0.2.53
CLUSTER_STATE=(/var/lib/{cni,containerd,kubelet} /var/log)

kubectl() {
	"$CLUSTER_BIN/kubectl" --kubeconfig "$CLUSTER_DIR/kubeconfig" --cache-dir "$CLUSTER_DIR/cache" "$@"
}

cluster_ctr() {
	"$CLUSTER_CONTAINERD_BIN/ctr" --address "$CLUSTER_DIR/containerd.sock" --namespace k8s.io "$@"
}

# cluster_spawn NAME COMMAND...: runs a daemon, without the descriptors that bats waits on.
cluster_spawn() {
	"${@:2}" </dev/null >>"$CLUSTER_DIR/$1.log" 2>&1 3>&- 4>&- &
	echo $! >"$CLUSTER_DIR/$1.pid"
	disown
}

cluster_kill() {
	local name pid
	for name; do
		[[ -e $CLUSTER_DIR/$name.pid ]] || continue
		pid=$(<"$CLUSTER_DIR/$name.pid")
		rm "$CLUSTER_DIR/$name.pid"
		kill -KILL "$pid" 2>/dev/null || continue
		while [[ -e /proc/$pid/exe ]]; do sleep 0.05; done
	done
}

# cluster_await NAME COMMAND...: waits until the command succeeds, or shows the daemon's log.
cluster_await() {
	local deadline=$((SECONDS + CLUSTER_DEADLINE))
	until "${@:2}" >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || [[ ! -e /proc/$(<"$CLUSTER_DIR/$1.pid")/exe ]]; then
			echo "$1 did not come up:" >&2
			tail -n 20 "$CLUSTER_DIR/$1.log" >&2
			return 1
		fi
		sleep 0.5
	done
}

# One key serves TLS and signs tokens, and one administrator's token serves every client.
cluster_write_credentials() {
	local token
	token=$(openssl rand -hex 16)
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=cluster \
		-addext "subjectAltName=IP:127.0.0.1,IP:$CLUSTER_API_SERVICE" \
		-keyout "$CLUSTER_DIR/key.pem" -out "$CLUSTER_DIR/cert.pem" 2>/dev/null
	echo "$token,admin,admin,system:masters" >"$CLUSTER_DIR/tokens.csv"
	cat >"$CLUSTER_DIR/kubeconfig" <<EOF
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: cert.pem}}]
users: [{name: admin, user: {token: "$token"}}]
EOF
}

# cluster_namespace NAME...: makes namespaces, with what the missing controllers would put in them.
cluster_namespace() {
	local name
	for name; do
		cat <<EOF
---
{apiVersion: v1, kind: Namespace, metadata: {name: $name}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: $name}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt, namespace: $name}, data: {ca.crt: ""}}
EOF
	done | kubectl apply --server-side --validate=false -f - >/dev/null
}

cluster_start_control_plane() {
	mkdir -p "$CLUSTER_DIR"
	cluster_write_credentials
	cluster_spawn etcd "$CLUSTER_BIN/etcd" --data-dir "$CLUSTER_DIR/etcd" --unsafe-no-fsync \
		--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
		--listen-peer-urls http://127.0.0.1:2380
	cluster_spawn apiserver "$CLUSTER_BIN/kube-apiserver" --etcd-servers http://127.0.0.1:2379 \
		--bind-address "$CLUSTER_API_ADDRESS" --advertise-address "$CLUSTER_GATEWAY" \
		--endpoint-reconciler-type none --service-cluster-ip-range "$CLUSTER_SERVICES" \
		--tls-cert-file "$CLUSTER_DIR/cert.pem" --tls-private-key-file "$CLUSTER_DIR/key.pem" \
		--token-auth-file "$CLUSTER_DIR/tokens.csv" --authorization-mode RBAC --allow-privileged \
		--service-account-issuer https://cluster.test \
		--service-account-key-file "$CLUSTER_DIR/cert.pem" \
		--service-account-signing-key-file "$CLUSTER_DIR/key.pem" \
		--kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false \
		--disable-admission-plugins TaintNodesByCondition
	cluster_await apiserver kubectl get --raw /readyz
	cluster_namespace default
}

cluster_start_controllers() {
	local common=(--kubeconfig "$CLUSTER_DIR/kubeconfig" --leader-elect=false --secure-port 0)
	cluster_spawn scheduler "$CLUSTER_BIN/kube-scheduler" "${common[@]}"
	cluster_spawn controllers "$CLUSTER_BIN/kube-controller-manager" "${common[@]}" \
		--root-ca-file "$CLUSTER_DIR/cert.pem" --flex-volume-plugin-dir "$CLUSTER_DIR/plugins"
	cluster_await controllers kubectl --namespace kube-system get configmap kube-root-ca.crt
}

cluster_stop_control_plane() {
	cluster_kill controllers scheduler apiserver etcd
}

# Version 2 of the format, which both containerd 1.6 and 2.1 read.
cluster_containerd_config() {
	local cri='plugins."io.containerd.grpc.v1.cri"' systemd=false handler
	[[ $CLUSTER_CGROUP_DRIVER != systemd ]] || systemd=true
	cat <<EOF
version = 2
imports = []
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "$CLUSTER_DIR/containerd.sock"
plugins."io.containerd.nri.v1.nri".disable = true
[$cri]
sandbox_image = "$CLUSTER_PAUSE_IMAGE"
restrict_oom_score_adj = true
disable_apparmor = true
[$cri.cni]
bin_dir = "/usr/lib/cni"
conf_dir = "$CLUSTER_DIR/cni"
EOF
	for handler in runc=runc $CLUSTER_HANDLERS; do
		cat <<EOF
[$cri.containerd.runtimes.${handler%%=*}]
runtime_type = "io.containerd.runc.v2"
pod_annotations = ["runtier.*"]
[$cri.containerd.runtimes.${handler%%=*}.options]
BinaryName = "${handler#*=}"
SystemdCgroup = $systemd
EOF
	done
}

cluster_cni_config() {
	local routes
	printf -v routes '{"dst": "%s"},' "${CLUSTER_ROUTES[@]}"
	cat <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "pods", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "$CLUSTER_PODS", "routes": [${routes%,}]}
}]}
EOF
}

cluster_kubelet_config() {
	cat <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$CLUSTER_DIR/containerd.sock
cgroupDriver: $CLUSTER_CGROUP_DRIVER
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
address: $CLUSTER_GATEWAY
tlsCertFile: $CLUSTER_DIR/cert.pem
tlsPrivateKeyFile: $CLUSTER_DIR/key.pem
clusterDNS: [$CLUSTER_DNS]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: $CLUSTER_DIR/plugins
protectKernelDefaults: true
makeIPTablesUtilChains: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 1s}
$CLUSTER_KUBELET_CONFIG
EOF
}

# The kubelet insists on these host-wide settings. It is shown them, and the host keeps its own.
cluster_mask_sysctls() {
	local setting file
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		file=$(mktemp -p "$CLUSTER_DIR" sysctl.XXXXXX)
		echo "${setting#*=}" >"$file"
		mount --bind "$file" "/proc/sys/${setting%=*}"
	done
}

# Its collector counts a container that is about to start as dead. Were it to keep only one, it could
# take the one before, and with it the exit code that a test waits for.
cluster_start_kubelet() {
	cluster_kubelet_config >"$CLUSTER_DIR/kubelet.yaml"
	cluster_spawn kubelet "$CLUSTER_BIN/kubelet" --config "$CLUSTER_DIR/kubelet.yaml" \
		--kubeconfig "$CLUSTER_DIR/kubeconfig" --hostname-override "$CLUSTER_NODE" \
		--node-ip "$CLUSTER_GATEWAY" --maximum-dead-containers-per-container 2
	cluster_await kubelet kubectl wait --for condition=Ready --timeout 5s "node/$CLUSTER_NODE"
}

cluster_start_containerd() {
	cluster_spawn containerd env "PATH=$CLUSTER_CONTAINERD_BIN:$PATH" \
		containerd --config "$CLUSTER_CONTAINERD_CONFIG"
	cluster_await containerd cluster_ctr version
}

cluster_start_node() {
	local dir archive
	for dir in "${CLUSTER_STATE[@]}"; do
		mkdir -p "$dir"
		mount -t tmpfs -o mode=755 node "$dir"
	done
	if [[ ! -e $CLUSTER_DIR/cni ]]; then
		cluster_mask_sysctls
		ip link add pods address 02:00:00:00:00:01 up type bridge
		ip address add "$CLUSTER_GATEWAY/${CLUSTER_PODS#*/}" dev pods
		mkdir "$CLUSTER_DIR/cni"
		cluster_cni_config >"$CLUSTER_DIR/cni/pods.conflist"
	fi
	cluster_containerd_config >"$CLUSTER_CONTAINERD_CONFIG"
	cluster_start_containerd
	for archive; do
		cluster_ctr images import "$archive" >/dev/null
	done
	cluster_start_kubelet
}

# Delete the pods first. Another node, with other settings, may be started afterwards.
cluster_stop_node() {
	cluster_kill kubelet containerd
	kubectl delete --ignore-not-found "node/$CLUSTER_NODE" >/dev/null
	umount --lazy "${CLUSTER_STATE[@]}"
}
