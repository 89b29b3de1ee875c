#!/usr/bin/env bats
# runtierctl explain, for a Podman pod.

load lane
load ../lib/clients

setup_file() { hide_other_engines && start_engine && start_afresh; }
teardown_file() { stop_engine; }

@test "a Podman pod under runc is judged whole, as if it were created again" {
	engine pod create --name group --infra-image "$IMAGE" --infra-command "probe pause"
	engine run --detach --pod group --name first --user app "$IMAGE" probe pause
	engine run --pod group --name second "$IMAGE" touch /a
	run -0 "$RUNTIERCTL" explain --all --json
	assert_equal "$(jq -c '[.containers[] | select(.pod) | [.admitted, .fit.profile, (.concerns | length)]]' \
		<<<"$output")" '[[true,"service",0],[true,"service",0],[true,"service",2]]'
}
