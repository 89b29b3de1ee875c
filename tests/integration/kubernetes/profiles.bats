#!/usr/bin/env bats
# Which profile a pod gets, and its lifetime.

load pods

setup_file() {
	use_node
	node_policy '{
		"namespaces": {"tenant-*": {"profile": "coder"}},
		"profiles": {
			"coder": {"extends": "agent", "pids": 300},
			"brief": {"extends": "agent", "lifetime": "20s", "grant": {"namespaces": ["tenant-a"]}},
			"service": {"grant": {"namespaces": ["default", "tenant-a"], "engines": ["containerd"]}}
		}}'
	cluster_namespace tenant-a
	pod tenant-a/brief 'runtier.profile: brief' - <<'EOF'
restartPolicy: Never
containers: [{name: main, run: 'trap "exit 42" TERM; sleep 600 & wait'}]
EOF
	pod tenant-a/by-default -
	pod tenant-a/below-floor 'runtier.profile: service'
	pod granted 'runtier.profile: service'
	pod ungranted 'runtier.profile: coder'
	pod unknown 'runtier.profile: nonesuch'
	create_pods
}

teardown_file() { delete_pods; }

@test "a namespace's rule gives its pods the profile" {
	await_ready tenant-a/by-default
	await_report tenant-a/by-default
	assert_found uid=0 gvisor=yes root_writable=yes
	run "$RUNTIERCTL" ps --json
	assert_equal "$(jq -c '[.containers[] | select(.pod.name == "by-default").profile]' <<<"$output")" '["coder","coder"]'
}

@test "an annotation chooses a profile that is granted to the namespace" {
	await_report granted
	assert_found uid=0 gvisor=no root_writable=yes
}

@test "one that is unknown, not granted, or below the namespace's floor is refused" {
	await_refusal unknown profile
	await_refusal ungranted profile
	await_refusal tenant-a/below-floor profile
}

@test "a pod's lifetime ends its containers with SIGTERM" {
	assert_equal "$(await tenant-a/brief 'status("main").state.terminated.exitCode')" 42
}
