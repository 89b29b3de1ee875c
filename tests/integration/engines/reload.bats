#!/usr/bin/env bats
# runtierctl reload.
# shellcheck disable=SC2154 # launch_client sets $id

load names

setup_file() { start_names; }
teardown_file() { stop_engine; }
setup() { start_afresh && forget_traffic; }
teardown() { remove_containers; }

reload() { run "$RUNTIERCTL" reload "$@"; }

# hold NAME HOST PORT: keeps a connection busy, and writes its fate to the file NAME.
hold() {
	engine exec it python3 -c "$CLIENT" hold "$2" "$3" >"$BATS_TEST_TMPDIR/$1" 3>&- &
	wait_until 30 grep holding "$BATS_TEST_TMPDIR/$1"
}

has_ended_held() { grep -E ': (blocked|closed)$' "$BATS_TEST_TMPDIR/$1"; }

@test "it opens and closes names and addresses, and ends only the connections that are no longer allowed" {
	local tier
	for tier in standard untrusted; do
		names_policy "{\"allow\": [\"db.test:7000-7001\", \"$INSIDE:7000-7001\"]}"
		launch_client $tier
		hold name db.test 7000 && hold address "$INSIDE" 7000
		hold kept_name db.test 7001 && hold kept_address "$INSIDE" 7001
		names_policy "{\"allow\": [\"db.test:7001\", \"$INSIDE:7001\", \"api.test\"]}"
		it_sees "resolve api.test: unknown"
		reload it
		assert_found "Reloaded it (${id:0:12})."
		wait_until 10 has_ended_held name
		wait_until 10 has_ended_held address
		it_sees "https api.test@$SITE: 200 served api.test at $SITE" "echo "{db.test,"$INSIDE"}" 7000: blocked"
		run ! has_ended_held kept_name
		run ! has_ended_held kept_address
		reload
		assert_found "1 had the policy's egress already."
		assert_equal "$("$RUNTIERCTL" ps --json | jq -c '.containers[].drift')" '[]'
		remove_containers
	done
}

@test "there is no moment in which a container is open, and what was counted stays" {
	local round
	names_policy '{"allow": ["api.test"]}'
	launch_client standard
	engine exec --detach it python3 -c "
import socket
while True: socket.socket().connect_ex(('$OTHER', 7000))"
	for round in {1..30}; do
		names_policy "{\"allow\": [\"site$round.test:$((7000 + round % 2))\"]}"
		"$RUNTIERCTL" reload "${id:0:8}"
	done
	assert_equal "$(<"$SITES/requests")" ""
	assert_between "$("$RUNTIERCTL" ps --json | jq '.containers[].blocked_packets')" 100 100000000
}

@test "a gateway that restarts goes by the latest orders, and one that is no longer needed stands aside" {
	names_policy '{"allow": ["db.test:7000"]}'
	launch_client standard
	names_policy '{"allow": ["api.test"]}'
	reload
	kill -KILL "$(gateway_pid)"
	it_sees "resolve db.test: unknown" "resolve api.test: $SITE6 $SITE"
	names_policy '{"mode": "public"}'
	reload
	it_sees "echo db.test 7001: echo"
}

@test "a container that was open gets rules, which end its connections" {
	names_policy '{"mode": "open"}'
	launch_client standard
	hold address "$INSIDE" 7000
	names_policy '{}'
	reload
	assert_success
	it_sees "echo $INSIDE 7000: blocked"
	wait_until 30 has_ended_held address
}

@test "it names each container that it has to leave alone, does the others, and exits 1" {
	policy '{"profiles": {"gone": {"tier": "standard"}, "offered": {"tier": "standard", "grant": {"engines": ["docker"]}}}}'
	engine run --detach --name plain --runtime runtier-untrusted "$IMAGE" probe pause
	engine run --detach --name root --runtime runtier-trusted "$IMAGE" probe pause
	engine run --detach --name ungranted --runtime runtier --annotation runtier.profile=offered "$IMAGE" probe pause
	engine run --detach --name orphan --runtime runtier-service "$IMAGE" probe pause
	launch_client standard
	policy "{\"profiles\": {\"offered\": {\"tier\": \"standard\"}, \"service\": false}, \"tiers\": {
		\"untrusted\": {\"egress\": {\"allow\": [\"api.test\"]}}, \"trusted\": {\"egress\": {\"mode\": \"public\"}},
		\"standard\": {\"egress\": {\"deny\": [\"$SITE\"]}}}}"
	reload --json
	assert_status 1
	run jq -r '.containers[] | "\(.name) \(.outcome) \(.reason)"' <<<"$output"
	assert_contains "it reloaded" "plain left it was started without a gateway" "root left it may hold CAP_NET_ADMIN" \
		"ungranted left the profile offered is not granted" "orphan left the policy no longer has its profile service"
	it_sees "echo $SITE 7000: blocked"
}

@test "a broken policy, or a name that is no container's, changes nothing" {
	names_policy '{"allow": ["api.test"]}'
	launch_client standard
	names_policy '{"allow": ["db.test"]}'
	reload it nonesuch
	assert_status 1
	assert_contains 'no container "nonesuch"'
	write_policy '{'
	reload
	assert_status 1
	it_sees "resolve api.test: $SITE6 $SITE" "resolve db.test: unknown"
}
