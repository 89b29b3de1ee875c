#!/usr/bin/env bats
# A container keeps its tier through exec, update and restart, and can always be stopped.
# shellcheck disable=SC2016,SC2154 # scripts for the container's shell; launch sets $id

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

exec_is_clamped() {
	run engine exec it sh -c 'probe; cd && probe write .'
	assert_unprivileged
	assert_found .=ok
	run engine exec --privileged --user 0:0 it probe
	assert_unprivileged
	run engine exec --tty --user 1000:1000 it sh -c '[ -t 1 ] && echo terminal; probe'
	assert_unprivileged 1000 1000
	assert_found terminal
	run engine exec it sh -c 'exit 7'
	assert_status 7
}

@test "exec is clamped under runc" {
	launch standard
	exec_is_clamped
	run engine exec --privileged it probe syscall keyctl unshare_user
	assert_filtered keyctl unshare_user
}

@test "exec is clamped under crun" {
	tier_policy standard '{"runtime": "crun"}'
	launch standard
	exec_is_clamped
}

@test "exec is clamped under gVisor, process limit included" {
	tier_policy untrusted '{"pids": 30}'
	launch untrusted
	exec_is_clamped
	run engine exec it probe forks 60
	assert_limited forks 30
}

@test "a health check is clamped" {
	launch standard --health-cmd 'probe >/tmp/new && mv /tmp/new /tmp/health' --health-interval 1s
	[[ $ENGINE != podman* ]] || engine healthcheck run it
	wait_until 30 engine exec it test -f /tmp/health
	run engine exec it cat /tmp/health
	assert_unprivileged
}

@test "update moves limits, but not past the tier's" {
	tier_policy standard '{"pids": 60, "memory": "64MiB"}'
	launch standard
	engine update --memory 512m --memory-swap 512m it
	run engine exec it sh -c 'cat /sys/fs/cgroup/memory.max || cat /sys/fs/cgroup/memory/memory.limit_in_bytes'
	assert_found $((64 << 20))
	run engine exec it probe forks 100
	assert_limited forks 60
}

@test "a restart is hardened afresh" {
	launch standard
	tier_policy standard '{"uid": 4242}'
	engine restart it
	run engine exec it probe
	assert_unprivileged 4242
}

@test "pause, resume and stop reach each runtime" {
	local tier
	for tier in standard untrusted; do
		launch $tier
		engine pause it
		assert_equal "$(engine inspect --format '{{.State.Status}}' it)" paused
		engine unpause it
		engine stop it
		assert_equal "$(engine inspect --format '{{.State.Status}} {{.State.ExitCode}}' it)" "exited 0"
		engine rm it
		wait_until 20 is_gone "$id"
	done
}

@test "a container stops after the policy broke" {
	launch untrusted
	write_policy 'not JSON'
	engine stop it
	engine rm it
	wait_until 20 is_gone "$id"
}

@test "with its record lost, a container refuses exec and still stops" {
	local tier
	for tier in standard untrusted; do
		launch $tier
		find /run/runtier -xdev -type f -path "*$id*" -delete
		run engine exec it echo the command ran
		assert_failure
		refute_contains "the command ran"
		engine stop it
		engine rm it
		wait_until 20 no_process_mentions "$id"
	done
}

@test "a mistyped command is reported, and leaks nothing" {
	local tier
	for tier in standard untrusted; do
		id=$(engine create --runtime runtier-$tier --network none "$IMAGE" mistyped)
		run engine start --attach "$id"
		assert_failure
		assert_contains mistyped
		engine rm "$id"
		wait_until 20 is_gone "$id"
	done
}

@test "a container that is refused at start leaks nothing" {
	local forgetful
	forgetful=$(fake_program runc <<-SCRIPT
		#!/bin/bash
		[[ " \$* " == *" create "* ]] || exec $(command -v runc) "\$@"
		$(command -v runc) "\$@" && echo max >\$(find /sys/fs/cgroup -path "*\${!#}/pids.max")
	SCRIPT
	)
	policy "{\"runtimes\": {\"runc\": {\"path\": \"$forgetful\"}}}"
	id=$(engine create --runtime runtier --network none "$IMAGE" echo the workload ran)
	run engine start --attach "$id"
	assert_refused cgroup
	refute_contains "the workload ran"
	engine rm "$id"
	wait_until 20 is_gone "$id"
}
