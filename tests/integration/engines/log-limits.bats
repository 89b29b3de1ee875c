#!/usr/bin/env bats
# What keeps the audit log small, and a full one from keeping a container alive.
# shellcheck disable=SC2154 # launch sets $id

load names

setup_file() { start_names; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "a flood of names and addresses adds less than 100 kB, and the last line says how many were left out" {
	names_policy '{"allow": ["api.test"]}'
	launch_client standard
	it_sees "flood flood.test 3000: NXDOMAIN 0"
	engine exec it python3 -c "
import socket
for port in range(1000, 2000): socket.socket().connect_ex(('$OTHER', port))"
	engine rm --force it
	assert_between "$(stat -c %s "$AUDIT_LOG")" 30000 99999
	assert_equal "$(audit 'map(select(.event == "blocked")) | [last.kind, (map(.count) | add)]')" '["omitted",4000]'
}

@test "repeats of one exec are folded if the policy asks, and another command is logged at once" {
	local _
	execs() { audit 'map(select(.event == "exec") | .count // 1)'; }
	launch standard
	for _ in 1 2; do engine exec it true; done
	assert_equal "$(execs)" '[1,1]'
	remove_containers

	start_afresh
	policy '{"fold_execs": "1h"}'
	launch standard
	for _ in 1 2 3 4; do engine exec it echo s3cret; done
	engine exec it id
	assert_equal "$(execs)" '[1,1]'
	run ! grep -r s3cret /run/runtier/containers/*/*.json "$AUDIT_LOG"
	remove_containers
	assert_equal "$(execs)" '[1,1,3]'

	start_afresh
	policy '{"fold_execs": "4s"}'
	launch standard
	for _ in 1 2; do engine exec it true; done
	sleep 4
	engine exec it true
	assert_equal "$(audit 'map(select(.event == "exec") | .count // 1) | add')" 3
}

@test "a log that is locked, or cannot be written, keeps no container from ending" {
	local lock
	launch standard
	exec {lock}<"$AUDIT_LOG"
	flock "$lock"
	engine rm --force it
	exec {lock}<&-
	wait_until 20 is_gone "$id"

	launch standard
	ln -sf /dev/full "$AUDIT_LOG"
	engine stop it
	engine rm it
	wait_until 20 is_gone "$id"
}
