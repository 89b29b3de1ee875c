#!/usr/bin/env bats
# Pods, on the Kubernetes lane's node.

load ../kubernetes/pods
load microvm

setup_file() {
	# shellcheck source=tests/integration/kubernetes/setup_suite.bash
	source "$RUNTIER_TOP/tests/integration/kubernetes/setup_suite.bash"
	setup_suite
	unset -f setup_suite # or bats warns that it did not call it
	use_node 2
	use_microvm
	pod web untrusted - <<-'EOF'
		volumes: [{name: work, emptyDir: {}}]
		initContainers:
		- {name: init, run: "uname -r >/work/init", volumeMounts: [{name: work, mountPath: /work}]}
		containers:
		- run: "probe; echo init=$(cat /work/init); hostname; exec probe listen tcp 80"
		  volumeMounts: [{name: work, mountPath: /work}]
		  readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
	EOF
	pod shared untrusted 'shareProcessNamespace: true'
	create_pods
}

teardown_file() {
	[[ -e $CLUSTER_DIR/kubeconfig ]] || return 0
	cluster_stop_node
	cluster_stop_control_plane
}

@test "a pod's containers run one after the other, each in a VM, and its probe reaches it" {
	await_ready web
	await_report web
	assert_unprivileged
	assert_found "kernel=$(guest_release)" "init=$(guest_release)" web
	run inside web probe
	assert_unprivileged
	assert_found "kernel=$(guest_release)"
}

@test "a second container at the same time is refused" {
	debug web second -- probe pause
	await_text "one container at a time" on describe web
	assert_equal "$(vm_processes | grep -c qemu)" 1
}

@test "so is a shared PID namespace" {
	await_text "a microVM does not support a shared pid namespace" on describe shared
}

@test "deleting the pods leaves nothing" {
	delete_pods
	assert_nothing_left
}
