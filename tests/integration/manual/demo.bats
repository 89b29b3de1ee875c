#!/usr/bin/env bats
# scripts/demo, from where it has built runtier. scripts/test has done that much in the same way.
# shellcheck disable=SC2154 # bats sets $output

load ../lib/harness

@test "the demo shows each tier, a refusal, and what a learned profile blocks" {
	need "$RUNTIER_CACHE/docker26/usr/bin/docker"
	RUNTIER_WORK=${RUNTIER_PREFIX%/*} run -0 "$RUNTIER_TOP"/scripts/{isolate,demo} --isolated 3>&-
	grep -E '^uid +0 +0 +65534 +65534' <<<"$output"
	grep -E '^kernel .* gVisor' <<<"$output"
	assert_contains "[host-namespace]" '"@pypi"' "hello from the index" 'add "drop.example.com" to egress.allow'
}
