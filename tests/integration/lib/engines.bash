# Private engines, each with runtier's installed names registered and $IMAGE imported.
#
# Start one in setup_file, and call stop_engines in teardown_file. Starting puts the engine's own
# client first on PATH, pointed at it. Its files and logs are in $ENGINE_DIR, a tmpfs.

RUNTIER_NAMES=(runtier runtier-trusted runtier-standard runtier-untrusted runtier-agent runtier-service
	runtier-learn)

# use_engine NAME PROGRAM: puts the programs that "scripts/deps NAME" unpacked on PATH.
use_engine() {
	local root=$RUNTIER_CACHE/$1
	need "$root/usr/bin/$2" || return
	export PATH=$root/usr/bin:$root/usr/sbin:$root/usr/libexec/docker:$PATH
	private_host
	[[ -d ${ENGINE_DIR-} ]] && return
	ENGINE_DIR=$(mktemp -d "${TMPDIR:-/tmp}/engine.XXXXXX")
	export ENGINE_DIR
	private_tmpfs "$ENGINE_DIR"
}

# start_daemon NAME COMMAND...: runs it in the background until stop_engines, logging to NAME.log.
start_daemon() {
	setsid "${@:2}" </dev/null >>"$ENGINE_DIR/$1.log" 2>&1 3>&- 4>&- &
	echo $! >>"$ENGINE_DIR/daemons"
	disown $!
}

# await_daemon NAME COMMAND...: waits for COMMAND to succeed, or shows the end of the daemon's log.
await_daemon() {
	wait_until 90 ready_or_ended "$(tail -n 1 "$ENGINE_DIR/daemons")" "${@:2}" || true
	"${@:2}" >/dev/null || fail "$1 did not start:" "$(tail -n 20 "$ENGINE_DIR/$1.log")"
}

ready_or_ended() { "${@:2}" || has_ended "$1"; }

has_ended() { [[ ! -e /proc/$1 || $(ps -o state= -p "$1") == Z ]]; }

# run_containerd 20|28: the containerd that goes with that Docker, 1.6 or 2, with no image.
run_containerd() {
	use_engine "docker$1" containerd || return
	export CONTAINERD_ADDRESS=/run/${ENGINE_DIR##*/}/containerd.sock
	cat >"$ENGINE_DIR/containerd.toml" <<-EOF
		version = 2
		root = "$ENGINE_DIR/containerd"
		state = "${CONTAINERD_ADDRESS%/*}/containerd"
		imports = []
		disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
		grpc.address = "$CONTAINERD_ADDRESS"
	EOF
	start_daemon containerd containerd --config "$ENGINE_DIR/containerd.toml"
	await_daemon containerd test -S "$CONTAINERD_ADDRESS"
	await_daemon containerd ctr version
}

# start_containerd [1|2]: for ctr, which is given a runtime by path, as in --runc-binary "$RUNTIER".
start_containerd() {
	run_containerd "$([[ ${1:-2} == 1 ]] && echo 20 || echo 28)" || return
	image_archive "$(busybox_rootfs)" "$IMAGE" "$ENGINE_DIR/image.tar"
	ctr images import "$ENGINE_DIR/image.tar" >/dev/null
}

# dockerd raises this machine-wide setting unless it reads a high enough value.
shield_key_limit() {
	local limit=/proc/sys/kernel/keys/root_maxkeys
	[[ -f $limit && $(<$limit) -lt 1000000 ]] || return 0
	echo 1000000 >/run/root_maxkeys
	mount --bind /run/root_maxkeys $limit
}

docker_config() {
	jq -n --arg dir "$ENGINE_DIR" --arg run "${CONTAINERD_ADDRESS%/*}" --arg bin "${RUNTIER%/*}" \
		--argjson more "$1" '{
		"data-root": "\($dir)/docker", "exec-root": "\($run)/docker", pidfile: "\($run)/docker.pid",
		hosts: ["unix://\($run)/docker.sock"], containerd: "\($run)/containerd.sock",
		"storage-driver": "overlay2", "exec-opts": ["native.cgroupdriver=cgroupfs"],
		"init-path": "/usr/bin/tini-static", "shutdown-timeout": 1, group: "root",
		bip: "192.0.2.1/25", "default-address-pools": [{base: "192.0.2.128/25", size: 28}],
		dns: ["192.0.2.1"],
		runtimes: ($ARGS.positional | map({key: ., value: {path: "\($bin)/\(.)"}}) | from_entries)
	} * $more' --args "${RUNTIER_NAMES[@]}"
}

# start_docker [20|28] [JSON]: JSON is merged into daemon.json. Networks are in 192.0.2.0/24.
start_docker() {
	local version=${1:-28} more=${2:-"{}"}
	run_containerd "$version" || return
	shield_key_limit
	export DOCKER_HOST=unix://${CONTAINERD_ADDRESS%/*}/docker.sock DOCKER_CONFIG=$ENGINE_DIR/client
	unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
	# Docker 20 would write its key to /etc/docker.
	[[ $version != 20 ]] || more=$(jq '."deprecated-key-path" = env.ENGINE_DIR + "/key"' <<<"$more")
	docker_config "$more" >"$ENGINE_DIR/daemon.json"
	start_daemon dockerd dockerd --config-file "$ENGINE_DIR/daemon.json"
	await_daemon dockerd docker version
	import_image docker busybox
}

# podman_config 4|5
podman_config() {
	local name bin=$RUNTIER_CACHE/podman5/usr/bin network='network_backend = "cni"' engine=
	if [[ $1 == 5 ]]; then
		network=$'network_backend = "netavark"\nfirewall_driver = "nftables"'
		printf -v engine '%s\n' 'lock_type = "file"' "conmon_path = [\"$bin/conmon\"]" \
			"helper_binaries_dir = [\"$bin\", \"/usr/bin\"]"
	fi
	cat <<-EOF
		[containers]
		default_ulimits = ["nofile=1024:1024", "nproc=8192:8192"]
		dns_servers = ["198.51.100.1"]
		log_driver = "k8s-file"
		init_path = "/usr/bin/catatonit"
		[network]
		$network
		network_config_dir = "$ENGINE_DIR/networks"
		default_subnet = "198.51.100.0/25"
		[engine]
		$engine
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		tmp_dir = "/run/${ENGINE_DIR##*/}/libpod"
		runtime = "runc"
		runtime_supports_json = ["runc", "crun"$(printf ', "%s"' "${RUNTIER_NAMES[@]}")]
		[engine.runtimes]
		runc = ["$(command -v runc)"]
	EOF
	for name in "${RUNTIER_NAMES[@]}"; do echo "$name = [\"${RUNTIER%/*}/$name\"]"; done
}

# start_podman [4|5]: rootful, with the network 198.51.100.0/25. Podman 4 has CNI. Podman 5 has
# netavark and aardvark-dns, and puts its own runc on PATH; runtier runs that only if the policy names it.
start_podman() {
	local version=${1:-4}
	use_engine "podman${version#4}" podman || return
	private_tmpfs /var/lib/containers /var/lib/cni
	export CONTAINERS_CONF=$ENGINE_DIR/containers.conf CONTAINERS_STORAGE_CONF=$ENGINE_DIR/storage.conf
	export PODMAN_IGNORE_CGROUPSV1_WARNING=1
	podman_config "$version" >"$CONTAINERS_CONF"
	cat >"$CONTAINERS_STORAGE_CONF" <<-EOF
		[storage]
		driver = "overlay"
		graphroot = "$ENGINE_DIR/podman"
		runroot = "/run/${ENGINE_DIR##*/}/podman"
	EOF
	import_image podman busybox
}

# Removes every container from the engines that are running.
remove_containers() {
	if [[ -f $ENGINE_DIR/daemon.json ]]; then
		docker ps --all --quiet | xargs -r timeout 60 docker rm --force --volumes
	elif [[ -f $ENGINE_DIR/containerd.toml ]]; then
		ctr tasks list --quiet | xargs -r timeout 60 ctr tasks delete --force
		ctr containers list --quiet | xargs -r ctr containers delete
	fi >/dev/null
	[[ -f $ENGINE_DIR/containers.conf ]] || return 0
	timeout 60 podman pod rm --all --force --time 0 >/dev/null
	# Podman 4 removes them side by side, and can trip over one that depends on another.
	wait_until 60 timeout 60 podman rm --all --depend --force --time 0
}

stop_engines() {
	local pid
	[[ -d ${ENGINE_DIR-} ]] || return 0
	remove_containers || true
	touch "$ENGINE_DIR/daemons"
	for pid in $(tac "$ENGINE_DIR/daemons"); do
		kill "$pid" 2>/dev/null || continue
		wait_until 20 has_ended "$pid" || kill -KILL "$pid"
	done
	umount --recursive --lazy "$ENGINE_DIR"
	rmdir "$ENGINE_DIR"
}
