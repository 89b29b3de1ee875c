#!/usr/bin/env bats
# Pods with hostUsers: false. They need a newer runc than Debian 12's, and containerd asks a handler
# for its features only once, so this file starts a node of its own.

load pods

NEW_RUNC=$RUNTIER_CACHE/podman5/usr/bin/runc

setup_file() {
	need "$NEW_RUNC"
	use_node 2
	node_policy "{\"runtimes\": {\"runc\": {\"path\": \"$NEW_RUNC\"}},
		\"profiles\": {\"crun\": {\"tier\": \"standard\", \"runtime\": \"crun\", \"grant\": {\"namespaces\": [\"*\"]}}}}"
	# A user namespace may mount proc only where a whole one is in sight, and the node's has covers.
	mkdir "$CLUSTER_DIR/proc"
	mount -t proc proc "$CLUSTER_DIR/proc"
	cluster_stop_node
	cluster_start_node "$CLUSTER_DIR"/{image,pause}.tar
	kubectl label node "$CLUSTER_NODE" runtier.ready=true >/dev/null
	for choice in "tier: standard" "tier: untrusted" "profile: crun"; do
		pod "${choice#* }" "runtier.$choice" - <<'EOF'
hostUsers: false
volumes: [{name: data, emptyDir: {}}]
containers: [{volumeMounts: [{name: data, mountPath: /data}]}]
EOF
	done
	create_pods
}

teardown_file() {
	delete_pods
	umount "$CLUSTER_DIR/proc"
}

# shellcheck disable=SC2016,SC2154 # a script for the container's shell; run sets $lines
has_its_tier_and_can_write() {
	await_report "$1"
	assert_tier standard
	run inside "$1" sh -c 'probe; probe write /data /tmp /var/tmp "$HOME"; cat /proc/self/uid_map'
	assert_tier standard
	assert_found /data=ok /tmp=ok /var/tmp=ok /root=ok
	[[ ${lines[-1]} =~ ^\ *0\ +[1-9][0-9]+\ +65536$ ]] || fail "$output"
	assert_equal "$(pod_cgroup "$1" pids.max)" 2048
}

@test "under runc, a pod in a user namespace has its tier, its volume and its writable paths" {
	has_its_tier_and_can_write standard
}

@test "so it has under crun" {
	has_its_tier_and_can_write crun
}

@test "under gVisor it is refused, with the field to remove" {
	await_refusal untrusted runtime
	assert_contains hostUsers
}
