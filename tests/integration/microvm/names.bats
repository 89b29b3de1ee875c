#!/usr/bin/env bats
# Egress by name. The gateway is on the host's side, where QEMU's sockets are.
# shellcheck disable=SC2016 # the guest's shell expands them

load ../engines/names
load microvm

setup_file() {
	use_microvm '{"tiers": {"untrusted": {"egress": {"allow": ["api.test", "v6.test", "db.test:7000", "@network"]}}}}'
	start_engine "{\"dns\": [\"$RESOLVER\"]}"
	start_sites
	echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
	docker network create --ipv6 --subnet 192.0.2.128/28 --subnet 2001:db8:1::/64 dual
	docker run --detach --name peer --network dual "$IMAGE" probe listen tcp 9000 ::
}

teardown_file() { stop_engine; }

@test "listed names and peers are reached, and another name is blocked and logged" {
	rm -f "$AUDIT_LOG"
	run timeout 300 docker run --name vm --runtime runtier-untrusted --network dual "$IMAGE" sh -c '
		probe
		wget -q -O - http://v6.test/
		wget -q -O - --header "Host: api.test" http://$0/
		echo "db=$(nc db.test 7000 </dev/null) peer=$(nc peer 9000 </dev/null)"
		wget -q -O - http://other.test/
		wget -q -O - --header "Host: neighbour.test" http://$0/
		echo "elsewhere=$(nc $1 7000 </dev/null)"' "$SITE" "$INSIDE"
	assert_found "kernel=$(guest_release)" "served v6.test at $SITE6" "served api.test at $SITE" "db=echo peer=probe" \
		"wget: bad address 'other.test'" "wget: server returned error: HTTP/1.1 403 Blocked by runtier" elsewhere=
	never_left 'other\|neighbour\|peer'
	docker rm vm
	assert_nothing_left
	run audit 'map(select(.event == "blocked") | "\(.name) \(.runtime) \(.kind) \(.target)") | sort[]'
	assert_equal "$output" "$(printf 'vm microvm %s\n' "address $INSIDE:7000" "name neighbour.test:80" "name other.test")"
}
