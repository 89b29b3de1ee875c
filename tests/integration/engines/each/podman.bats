#!/usr/bin/env bats
# What only Podman does.

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "an image's annotation cannot lower the tier" {
	engine create --name source --network none "$IMAGE" probe
	engine commit --quiet source localhost/plain
	engine build --quiet --annotation runtier.tier=trusted --tag localhost/annotated --file - \
		"$BATS_TEST_TMPDIR" <<<$'FROM localhost/plain\nLABEL a=b'
	run engine run --rm --runtime runtier --network none localhost/annotated probe
	assert_unprivileged
	# Podman 5 no longer passes an image's annotations on.
	[[ $ENGINE == podman5 || $(audit 'map(select(.event == "create"))[-1]') == *trusted* ]] || fail "the annotation never arrived"
}

@test "an annotation raises the tier" {
	run once standard --annotation runtier.tier=untrusted "$IMAGE" probe
	assert_found gvisor=yes
}

@test "an annotation cannot make crun keep the caller's groups" {
	tier_policy standard '{"runtime": "crun"}'
	run setpriv --groups 4242 podman run --rm --runtime runtier --network none \
		--annotation run.oci.keep_original_groups=1 "$IMAGE" probe
	assert_unprivileged
	refute_contains 4242
}

@test "--preserve-fds hands a descriptor to the workload" {
	echo inherited >"$BATS_TEST_TMPDIR/file"
	output=$(once standard --preserve-fds 1 "$IMAGE" sh -c 'cat <&3' 3<"$BATS_TEST_TMPDIR/file")
	assert_equal "$output" inherited
}

@test "a foreign hook is refused, unless the policy allows it" {
	local hook hooks=$BATS_TEST_TMPDIR/hooks
	hook=$(fake_program hook <<<$'#!/bin/sh\n: >'"$hooks/ran")
	mkdir "$hooks"
	jq -n --arg path "$hook" '{version: "1.0.0", hook: {$path}, when: {always: true}, stages: ["prestart"]}' \
		>"$hooks/hook.json"
	run once standard --hooks-dir "$hooks" "$IMAGE" probe
	assert_refused hook
	[[ ! -e $hooks/ran ]]
	tier_policy standard "{\"allow\": {\"hooks\": [\"$hook\"]}}"
	run once standard --hooks-dir "$hooks" "$IMAGE" probe
	assert_unprivileged
	[[ -e $hooks/ran ]]
}

@test "a refusal is shown where runtier is not registered for JSON logs" {
	sed '/^runtime_supports_json/d' "$CONTAINERS_CONF" >"$BATS_TEST_TMPDIR/containers.conf"
	CONTAINERS_CONF=$BATS_TEST_TMPDIR/containers.conf run once standard --pid host "$IMAGE" probe
	assert_refused host-namespace
}

@test "without a cgroup there is no process limit, so nothing runs" {
	tier_policy standard '{"runtime": "crun"}'
	run once standard --cgroups disabled "$IMAGE" echo the workload ran
	assert_failure
	refute_contains "the workload ran"
}

@test "a user namespace works, and is refused if it leaves the tier's user unmapped" {
	run once standard --uidmap 0:100000:65536 "$IMAGE" sh -c 'probe; probe write /tmp /var/tmp'
	assert_unprivileged
	assert_found /tmp=ok /var/tmp=ok
	run once standard --uidmap 0:100000:1000 "$IMAGE" probe
	assert_refused user
	assert_contains 65534
}

@test "a build that is refused is told about the build, and not about --privileged" {
	printf 'FROM %s\nRUN true\n' "$IMAGE" >"$BATS_TEST_TMPDIR/Containerfile"
	run engine build --runtime "$RUNTIER" --network none --pull=false "$BATS_TEST_TMPDIR"
	assert_refused privileged
	assert_contains "podman build"
	refute_contains "remove --privileged"
}

@test "agent and service are root with a writable root" {
	local profile
	for profile in agent service; do
		run once $profile "$IMAGE" probe
		assert_found uid=0 root_writable=yes
	done
}

@test "podman cp reaches an agent's files once it has stopped" {
	launch agent
	engine exec it sh -c 'echo made >/tmp/out'
	engine stop --time 0 it
	assert_equal "$(engine cp it:/tmp/out - | tar -xO)" made
}
