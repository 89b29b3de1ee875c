#!/usr/bin/env bats
# Real runtimes, called through runtier in ways that no engine here uses: run, exec's flags,
# restore, and faults between runtier and the runtime.
# shellcheck disable=SC2016 # scripts for another shell

load bundle

BACK_ENDS=(runc crun runsc)

setup() {
	start_afresh
	make_bundle probe pause
}

teardown() { delete_container; }

use_runtime() { tier_policy standard "{\"runtime\": \"$1\", \"pids\": 40}"; }
set_script() { edit_spec --arg script "$1" '.process.args = ["sh", "-c", $script]'; }

# tamper RUNTIME BEFORE [AFTER]: the real runtime, with shell commands around its "create".
tamper() {
	local path
	path=$(fake_program "$1" <<-SCRIPT
		#!/bin/bash
		[[ " \$* " == *" create "* ]] || exec $(command -v "$1") "\$@"
		$2
		$(command -v "$1") "\$@" || exit
		${3-}
	SCRIPT
	)
	policy "{\"runtimes\": {\"$1\": {\"path\": \"$path\"}}, \"tiers\": {\"standard\": {\"runtime\": \"$1\"}}}"
}

@test "run is hardened, returns the workload's status and leaves nothing" {
	local runtime
	set_script 'probe; probe forks 60; exit 5'
	cp "$SPEC" "$SPEC.clean"
	for runtime in "${BACK_ENDS[@]}"; do
		use_runtime "$runtime"
		cp "$SPEC.clean" "$SPEC"
		run -5 at standard run --bundle "$BUNDLE" "$ID"
		status=0
		assert_unprivileged
		assert_limited forks 40
		assert_equal "$(find /run/runtier -name "$ID" -o -name "$ID.*")" ""
	done
}

@test "run installs the egress rules too" {
	local pid
	at standard run --detach --pid-file "$BUNDLE/pid" --bundle "$BUNDLE" "$ID" >"$BUNDLE/output" 2>&1 3>&-
	pid=$(<"$BUNDLE/pid")
	run nsenter --net --target "$pid" nft list ruleset
	assert_contains "table inet runtier" 169.254.0.0/16
}

@test "a spec with no capabilities key gets none" {
	edit_spec 'del(.process.capabilities) | .process.args = ["probe"]'
	tier_policy standard '{"non_root": false}'
	run at standard run --bundle "$BUNDLE" "$ID"
	assert_unprivileged 0 0
}

@test "exec's flags are clamped, on every runtime" {
	local runtime
	cp "$SPEC" "$SPEC.clean"
	for runtime in "${BACK_ENDS[@]}"; do
		use_runtime "$runtime"
		cp "$SPEC.clean" "$SPEC"
		create_and_start standard
		run at trusted exec --user 0:0 -g 0 --cap CAP_SYS_ADMIN --no-new-privs=false -e WORD=kept \
			--cwd /tmp "$ID" sh -c 'probe; echo "$WORD $PWD $1"' sh --user
		assert_unprivileged
		assert_found "kept /tmp --user"
		[[ ,$(finding groups), != *,0,* ]] || fail "in group 0 under $runtime"
		delete_container
	done
}

@test "exec's file is clamped, and a doubled key in it is refused" {
	create_and_start standard
	echo '{"args": ["/bin/probe"], "cwd": "/", "user": {"uid": 0, "gid": 0}}' >"$BUNDLE/process"
	run at standard exec --process "$BUNDLE/process" "$ID"
	assert_unprivileged
	echo '{"args": ["/bin/probe"], "cwd": "/", "user": {"uid": 5}, "User": {"uid": 0}}' >"$BUNDLE/process"
	run at standard exec --process "$BUNDLE/process" "$ID"
	assert_refused bad-spec
}

@test "update is clamped as flags, as a file and on standard input" {
	local form
	use_runtime runc
	create_and_start standard
	echo '{"pids": {"limit": -1}}' >"$BUNDLE/resources"
	for form in --pids-limit=-1 --pids-limit=4000 "--resources=$BUNDLE/resources" --resources=-; do
		at standard update "$form" "$ID" <"$BUNDLE/resources"
		run at standard exec "$ID" probe forks 60
		assert_limited forks 40
	done
}

@test "restore is refused where a checkpoint would bring its own credentials" {
	run at standard restore --image-path "$BUNDLE" --bundle "$BUNDLE" "$ID"
	assert_refused restore
}

@test "a container whose cgroup lacks the limit does not start" {
	set_script 'echo the workload ran'
	tamper runc "" "echo max >\$(find /sys/fs/cgroup -path '*/$ID/pids.max')"
	run create_and_start standard
	assert_refused cgroup
	run ! grep "the workload ran" "$BUNDLE/output"
}

@test "a bind source that is swapped after the check does not get through" {
	local runtime project=$BATS_TEST_TMPDIR/project
	mkdir -p /var/log/private "$project"
	echo secret >/var/log/private/file
	echo harmless >"$project/file"
	add_bind "$project" /work
	set_script 'cat /work/file'
	cp "$SPEC" "$SPEC.clean"
	for runtime in "${BACK_ENDS[@]}"; do
		cp "$SPEC.clean" "$SPEC"
		tamper "$runtime" "mv $project $project.real; ln -s /var/log/private $project; : >$BUNDLE/swapped" \
			"rm $project; mv $project.real $project"
		create_and_start standard
		wait_until 30 has_status stopped
		rm "$BUNDLE/swapped"
		assert_equal "$runtime: $(<"$BUNDLE/output")" "$runtime: harmless"
		delete_container
	done
}

@test "a second create leaves the first container and its tier alone" {
	create_and_start standard
	run at trusted create --bundle "$BUNDLE" "$ID"
	assert_refused record
	run at trusted exec "$ID" probe
	assert_unprivileged
}

@test "a create that the runtime fails frees the id" {
	edit_spec '.process.args = ["mistyped"]'
	run ! create standard
	edit_spec '.process.args = ["probe", "pause"]'
	create_and_start standard
	has_status running
}

@test "with a damaged record, kill and delete find the runtime, and the rest is refused" {
	local runtime pid
	cp "$SPEC" "$SPEC.clean"
	for runtime in "${BACK_ENDS[@]}"; do
		use_runtime "$runtime"
		cp "$SPEC.clean" "$SPEC"
		create_and_start standard
		pid=$(at standard state "$ID" | jq .pid)
		find /run/runtier -xdev -type f -path "*$ID*" -exec truncate --size 9 {} +
		write_policy broken
		run at standard exec "$ID" probe
		assert_refused record
		run at standard update --pids-limit 5 "$ID"
		assert_refused record
		env -i "$RUNTIER" --root "$ROOT" kill "$ID" KILL
		wait_until 20 has_ended "$pid"
		env -i "$RUNTIER" --root "$ROOT" delete "$ID"
		run ! at standard state "$ID"
	done
}

@test "delete --force succeeds for an id that nobody knows" {
	run at standard delete --force never-created
	assert_success
	assert_equal "$output" ""
}

@test "under gVisor, kill works on a created container and on a stopped one" {
	create untrusted
	at untrusted kill "$ID" KILL
	wait_until 20 has_status stopped
	at untrusted kill --all "$ID" KILL
	at untrusted delete "$ID"
	wait_until 20 no_process_mentions "$BUNDLE"
}

@test "under gVisor, flags that only runc knows are translated" {
	at untrusted --criu criu --rootless=auto create --no-new-keyring --preserve-fds 0 --bundle "$BUNDLE" \
		"$ID" >"$BUNDLE/output" 2>&1 3>&-
	at untrusted start "$ID"
	has_status running
}

@test "list shows the containers of every runtime" {
	create untrusted
	run at standard list --quiet
	assert_found "$ID"
}

@test "a second start fails, and leaves the container running" {
	local tier
	cp "$SPEC" "$SPEC.clean"
	for tier in standard untrusted; do
		cp "$SPEC.clean" "$SPEC"
		create_and_start $tier
		run ! at $tier start "$ID"
		has_status running
		delete_container
	done
}

@test "a container whose egress rules cannot be installed does not start" {
	local pid holder
	set_script 'echo the workload ran'
	create standard --pid-file "$BUNDLE/pid"
	pid=$(<"$BUNDLE/pid")
	# No other process can replace a table while its owner lives.
	exec {holder}> >(exec nsenter --net --target "$pid" nft --interactive >/dev/null 3>&-)
	echo 'add table inet runtier { flags owner; }' >&"$holder"
	wait_until 20 nsenter --net --target "$pid" nft list table inet runtier
	run at standard start "$ID"
	exec {holder}>&-
	assert_refused egress
	run ! grep "the workload ran" "$BUNDLE/output"
}
