#!/usr/bin/env bats
# A gVisor pod that the last release started, under this build. The tests run in order.

load pods
load ../lib/upgrade

setup_file() {
	use_node
	downgrade
	pod older untrusted 'containers: [{name: main}, {name: peer, run: exec probe listen tcp 8080}]'
	create_pods
	await_ready older
	upgrade
}

teardown_file() { delete_pods; }

@test "it is listed at its tier, with no drift" {
	for id in "$(sandbox_id older)" "$(container_id older)"; do
		assert_equal "$(listed "$id")" "untrusted running"
	done
}

@test "an exec in it has the pod's tier" {
	run inside older probe
	assert_tier untrusted
}

@test "a container restarts in the old sandbox" {
	kill -TERM "$(task_pid "$(container_id older)")"
	await older 'status("main") | .restartCount == 1 and .state.running'
	await_report older
	assert_tier untrusted
	inside older probe connect tcp 127.0.0.1 8080 20000
}

@test "it is stopped and deleted, and leaves nothing" {
	delete_pods
	wait_until "$PATIENCE" assert_node_is_empty
}
