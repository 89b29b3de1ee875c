#!/usr/bin/env bats
# Egress under Docker 20, which sets the network up in a hook and does not say what its embedded
# resolver forwards to.

load network

setup_file() { start_network; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "the rules hold, on IPv4 and IPv6" {
	egress untrusted "{\"allow\": [\"$NEAR\", \"$NEAR6\"]}"
	from untrusted "open "{tcp,udp}" "{"$NEAR","$NEAR6"}" 9000" "blocked "{tcp,udp}" "{"$FAR","$FAR6"}" 9000"
}

@test "names resolve through the embedded resolver, with egress closed" {
	run once untrusted --network dual --dns "$RESOLVER" "$IMAGE" nslookup -type=a service.test.
	assert_found "Address: $NEAR"
}
