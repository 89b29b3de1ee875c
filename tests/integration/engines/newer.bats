#!/usr/bin/env bats
# What newer engines and runtimes send, with runtier called as an engine would call it.
# shellcheck disable=SC2016 # jq's variables, and scripts for another shell

load bundle

NEW_RUNC=$RUNTIER_CACHE/podman5/usr/bin/runc

setup() {
	start_afresh
	make_bundle
}

teardown() { delete_container; }

use_new_runc() {
	need "$NEW_RUNC"
	policy "{\"runtimes\": {\"runc\": {\"path\": \"$NEW_RUNC\"}}}"
}

add_user_namespace() {
	edit_spec '.linux.namespaces += [{type: "user"}]
		| .linux.uidMappings = [{containerID: 0, hostID: 100000, size: 65536}]
		| .linux.gidMappings = .linux.uidMappings'
}

@test "features has all that the default tier's runtime has" {
	use_new_runc
	assert_equal "$("$RUNTIER" features | jq -c .linux)" "$("$NEW_RUNC" features | jq -c .linux)"
}

@test "gVisor refuses the features that it lacks" {
	cp "$SPEC" "$BUNDLE/plain"
	tier_policy untrusted '{"allow": {"mount_types": ["*"], "spec_keys": ["*"]}}'
	edit_spec '.linux.netDevices = {dummy0: {}}'
	run create untrusted
	assert_refused runtime
	assert_contains "network devices"
	cp "$BUNDLE/plain" "$SPEC"
	mkdir "$BATS_TEST_TMPDIR/data"
	add_bind "$BATS_TEST_TMPDIR/data" /data
	edit_spec '.mounts[-1].options += ["idmap"]'
	run create untrusted
	assert_refused runtime
	assert_contains id-mapped
}

@test "a memory policy and a user namespace's own sysctl reach the workload" {
	use_new_runc
	add_user_namespace
	edit_spec '.linux.memoryPolicy = {mode: "MPOL_INTERLEAVE", nodes: "0"}
		| .linux.sysctl = {"user.max_user_namespaces": "7"}
		| .process.args = ["sh", "-c", "probe; cat /proc/sys/user/max_user_namespaces /proc/self/numa_maps"]'
	run at standard run --bundle "$BUNDLE" "$ID"
	assert_unprivileged
	assert_found 7
	assert_contains interleave:0
}

@test "--config names the spec under each runtime, and the bundle's own is left alone" {
	local runtime
	jq '.process.args = ["sh", "-c", "echo other; probe"]' "$SPEC" >"$BATS_TEST_TMPDIR/other.json"
	cp "$SPEC" "$BATS_TEST_TMPDIR/before"
	cd "$BATS_TEST_TMPDIR"
	for runtime in runc crun runsc; do
		tier_policy standard "{\"runtime\": \"$runtime\"}"
		run at standard run --bundle "$BUNDLE" --config other.json "$ID"
		assert_unprivileged
		assert_found other
		cmp "$SPEC" before
	done
}

@test "--config needs no config.json, is judged, and is what an exec starts from" {
	local other=$BATS_TEST_TMPDIR/other.json
	jq '.process.args = ["probe", "pause"] | .process.env += ["FROM=other"]' "$SPEC" >"$other"
	jq 'del(.linux.namespaces[] | select(.type == "pid"))' "$other" >"$other.bad"
	rm "$SPEC"
	run create standard --config "$other.bad"
	assert_refused host-namespace
	create standard -f "$other" --no-subreaper
	at standard start "$ID"
	run at standard exec "$ID" sh -c 'echo "$FROM"; probe'
	assert_unprivileged
	assert_found other
}

@test "restore --tcp-close reaches crun, and runc is said to lack it" {
	local call=(restore --bundle "$BUNDLE" --pid-file "$BUNDLE/pid" --tcp-close --detach "$ID") mock
	mock_runtime
	mock=$(jq .runtimes.runc "$POLICY")
	policy "{\"runtimes\": {\"runc\": $mock}, \"tiers\": {\"trusted\": {\"no_new_privs\": false}}}"
	run at trusted "${call[@]}"
	assert_refused unsupported
	assert_contains --tcp-close crun
	policy "{\"runtimes\": {\"crun\": $mock}, \"tiers\": {\"trusted\": {\"runtime\": \"crun\", \"no_new_privs\": false}}}"
	at trusted "${call[@]}"
	assert_called --root "$ROOT" "${call[@]}"
}

@test "CRI-O is refused at every tier, and for that alone" {
	local tier
	policy '{"namespaces": {"tenant": "untrusted"}}'
	edit_spec '.annotations = ({ContainerType: "sandbox", Namespace: "tenant", SandboxName: "k8s_web_tenant"}
		| with_entries(.key |= "io.kubernetes.cri-o." + .))
		| del(.linux.namespaces[] | select(.type == "pid"))'
	for tier in trusted standard; do
		run create $tier
		assert_refused unsupported
		assert_contains "CRI-O is not supported"
		refute_contains host-namespace
	done
	run -1 "$RUNTIERCTL" explain "$BUNDLE"
	assert_contains "CRI-O is not supported"
}

# The installed runsc, but for its version and for an "update" that is recorded. That sets the
# memory limit, unless $MOCK/idle exists.
start_under_updating_runsc() {
	local runsc
	export MOCK=$BATS_TEST_TMPDIR/mock
	mkdir "$MOCK"
	runsc=$(fake_program runsc <<-SCRIPT
		#!/bin/bash
		[[ \$1 != --version ]] || exec echo runsc version release-$1.0
		[[ " \$* " == *" update "* ]] || exec $(command -v runsc) "\$@"
		echo "\${*: -4:2} \${!#}" >>$MOCK/calls
		jq -c . "\${*: -2:1}" >$MOCK/resources
		[[ -e $MOCK/idle ]] || jq '.memory.limit // empty' $MOCK/resources |
			tee \$(find /sys/fs/cgroup -path "*/$ID/memory.max" -o -path "*/$ID/memory.limit_in_bytes")
	SCRIPT
	)
	policy "{\"runtimes\": {\"runsc\": {\"path\": \"$runsc\"}},
		\"tiers\": {\"untrusted\": {\"memory\": \"512MiB\"}}}"
	edit_spec '.process.args = ["probe", "pause"]'
	create_and_start untrusted
}

@test "a runsc that has update gets the clamped limits, less the process limit and what is as it is" {
	start_under_updating_runsc 20260202
	at untrusted update --resources - "$ID" <<<'{"memory": {"limit": 268435456, "swap": 0},
		"cpu": {"shares": 0, "quota": 0, "period": 0}, "pids": {"limit": 256}, "blockIO": null}'
	assert_equal "$(<"$MOCK/calls")" "update --resources $ID"
	assert_equal "$(<"$MOCK/resources")" '{"memory":{"limit":268435456}}'
	at untrusted update --memory 4g "$ID"
	assert_equal "$(<"$MOCK/resources")" '{"memory":{"limit":536870912}}'
}

@test "its process limit cannot change, and an update that changes nothing is not sent" {
	start_under_updating_runsc 20260202
	run at untrusted update --pids-limit 100 --memory 256m "$ID"
	assert_refused unsupported
	assert_contains "process limit"
	run at untrusted update --resources - "$ID" <<<'{"unified": {"pids.max": "100"}}'
	assert_refused unsupported
	at untrusted update --resources - "$ID" <<<'{"memory": {"limit": 0}, "cpu": {"cpus": ""}}'
	assert_not_called
}

@test "an update that runsc passes over in silence fails" {
	start_under_updating_runsc 20260202
	touch "$MOCK/idle"
	run at untrusted update --memory 256m "$ID"
	assert_refused cgroup
}

@test "an older runsc is not asked to update, and the remedy names the release" {
	start_under_updating_runsc 20260126
	run at untrusted update --memory 256m "$ID"
	assert_refused unsupported
	assert_contains 20260202
	assert_not_called
}
