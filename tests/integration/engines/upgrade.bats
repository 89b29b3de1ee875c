#!/usr/bin/env bats
# Containers that the last release started, under this build. The tests run in order.

load bundle
load ../lib/upgrade

TIERS=(standard untrusted)

setup_file() {
	local tier
	start_engine
	start_afresh
	downgrade
	for tier in "${TIERS[@]}"; do
		engine run --detach --name "$tier" --runtime "runtier-$tier" "$IMAGE" probe pause
	done
	BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR BATS_SUITE_TEST_NUMBER=unstarted make_bundle probe pause
	create standard
	upgrade
	export ROOT ID
}

teardown_file() {
	delete_container
	stop_engine
}

id_of() { engine inspect --format '{{.Id}}' "$1"; }

@test "they are listed at their tiers, with no drift" {
	for tier in "${TIERS[@]}"; do assert_equal "$(listed "$(id_of "$tier")")" "$tier running"; done
}

@test "an exec in them is clamped" {
	for tier in "${TIERS[@]}"; do
		run engine exec --privileged --user 0 "$tier" probe
		assert_unprivileged
	done
	assert_found gvisor=yes rlimit_nproc=256
}

@test "nobody joins their networks" {
	for tier in "${TIERS[@]}"; do
		run once standard --network "container:$tier" "$IMAGE" probe
		assert_refused foreign-namespace
	done
}

@test "one that was only created takes no exec until it is started, and then has its egress rules" {
	run at standard exec "$ID" probe
	assert_refused record
	at standard start "$ID"
	run at standard exec "$ID" probe
	assert_unprivileged
	nsenter --net --target "$(at standard state "$ID" | jq .pid)" nft list table inet runtier
}

@test "they are paused, stopped and deleted, and leave nothing" {
	for tier in "${TIERS[@]}"; do
		id=$(id_of "$tier")
		engine pause "$tier"
		engine stop "$tier"
		assert_equal "$(engine inspect --format '{{.State.ExitCode}}' "$tier")" 0
		engine rm "$tier"
		wait_until 20 is_gone "$id"
	done
}
