#!/usr/bin/env bats
# The limit on each container's processes, and the cap on a pod's.

load pods

setup_file() {
	use_node
	pod standard - 'containers: [{run: "exec probe forks 600 hold"}]'
	pod untrusted untrusted 'containers: [{run: "exec probe forks 600 hold"}]'
	pod neighbour -
	pod neighbour-untrusted untrusted
	create_pods
	await_ready standard untrusted neighbour neighbour-untrusted

	# Small limits from here on: the running pods keep theirs.
	node_policy '{"namespaces": {"kube-system": "trusted"}, "tiers": {
		"trusted": {"pod_pids": 9000}, "standard": {"pids": 60, "pod_pids": 100}, "untrusted": {"pids": 40}}}'
	cluster_namespace kube-system
	pod capped - 'containers: [{name: first, run: exec probe forks 50 hold}, {name: second}]'
	pod kube-system/generous -
	pod four-users untrusted - <<'EOF'
containers:
  - {name: a, run: exec probe forks 100 hold, securityContext: {runAsUser: 1001}}
  - {name: b, run: exec probe forks 100 hold, securityContext: {runAsUser: 1002}}
  - {name: c, run: exec probe forks 100 hold, securityContext: {runAsUser: 1003}}
  - {name: d, run: exec probe forks 100 hold, securityContext: {runAsUser: 1004}}
EOF
	create_pods
}

teardown_file() { delete_pods; }

@test "a fork loop at standard stops at 512" {
	await_log standard main error=
	assert_found forks=511 error=EAGAIN
}

@test "a fork loop at untrusted stops at 256, and the sandbox survives" {
	await_log untrusted main error=
	assert_found error=EAGAIN
	assert_between "$(finding forks)" 254 255
	field untrusted 'status("main") | .restartCount == 0 and .state.running'
}

@test "the neighbours of pods at their limit can still fork" {
	for name in neighbour neighbour-untrusted; do
		run inside "$name" probe forks 20
		assert_found forks=20 error=none
	done
}

@test "a pod's cap is four times the limit" {
	assert_equal "$(pod_cgroup standard pids.max)" 2048
}

@test "under gVisor the cap has room for the sandbox's own tasks" {
	assert_between "$(pod_cgroup untrusted pids.max)" $((2 * 4 * 256)) "$KUBELET_POD_PIDS"
}

@test "under gVisor four users can each reach the limit" {
	for container in a b c d; do
		await_log four-users "$container" error=
		assert_found forks=39 error=EAGAIN
	done
	field four-users 'all(.status.containerStatuses[]; .restartCount == 0)'
}

@test "the cap never raises the kubelet's own" {
	await_ready kube-system/generous
	assert_equal "$(pod_cgroup kube-system/generous pids.max)" "$KUBELET_POD_PIDS"
}

@test "a pod's containers share its cap, also after the kubelet restarts" {
	await_ready capped
	cluster_kill kubelet
	cluster_start_kubelet
	await_log capped first error=none
	await_text forks= inside capped:second probe forks 100
	assert_found error=EAGAIN
	# The rest of the 100 are the 50, their parent, the two that wait, and this probe.
	assert_equal "$(finding forks)" 46
}
