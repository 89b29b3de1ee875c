#!/usr/bin/env bats
# runtierctl explain, for containers that an engine has.
# shellcheck disable=SC2016,SC2154 # scripts for jq and for a container; bats sets $stderr

load lane
load ../lib/clients

# plain VERB NAME ARG...: under runc.
plain() { engine "$1" --name "$2" --runtime runc "${@:3}"; }

setup_file() {
	hide_other_engines
	start_engine
	start_afresh
	plain run good --detach --user app --init --volume /data "$IMAGE" probe pause
	engine exec good touch /tmp/a /home/app/b
	plain run busy --detach --network none "$IMAGE" probe forks 30 hold
	engine exec busy sh -c 'touch "/$(printf "\033[2J\377")"'
	plain run joined --detach --user app --network container:good --env TOKEN=hunter2 "$IMAGE" probe pause
	plain run ended --network none "$IMAGE" rm /bin/vi
	plain run calm --user app --init "$IMAGE" touch /home/app/a
	plain create never --user app --privileged --pid host --network host --volume /etc:/host:ro "$IMAGE" true
	engine run --detach --name held --runtime runtier-service "$IMAGE" probe pause
	engine run --name was-held --runtime runtier-service --network none "$IMAGE" touch /a
}

teardown_file() { stop_engine; }
setup() { tier_policy standard '{"pids": 20}'; }

report() { run --separate-stderr "$RUNTIERCTL" explain --json "$@"; }
answer() { jq --raw-output --compact-output "$1" <<<"$output"; }

@test "--all has each container, with its refusals, what would break and what fits" {
	report --all
	assert_status 1
	assert_equal "$(answer .admitted)" false
	[[ $(answer .unchecked) != *"${ENGINE%%[0-9]*}"* ]]
	assert_equal "$(answer '.containers[] | [.name, .state, .profile // .tier, .fit.profile // .fit.tier,
		.observed.wrote, (.refusals | map(.rule) | unique[]), .concerns[].kind] | join(" ")')" \
		"busy running standard agent true root writes processes
calm stopped standard standard false
ended stopped standard service true root writes
good running standard standard false
held running service service false
joined running standard trusted false foreign-namespace
never stopped standard trusted false host-namespace host-path privileged
was-held stopped service service true"
	assert_equal "$(answer '[.containers[] | [.engine, .image]] | unique')" "[[\"${ENGINE%%[0-9]*}\",\"$IMAGE\"]]"
	refute_contains hunter2
}

@test "it is right: what it admits runs, and what it refuses is refused under the same rules" {
	once standard --user app --init --volume /data "$IMAGE" touch /tmp/a /home/app/b
	run ! once standard "$IMAGE" rm /bin/vi
	once service "$IMAGE" rm /bin/vi
	run once standard --user app --privileged --pid host --network host --volume /etc:/host:ro "$IMAGE" true
	assert_refused host-namespace host-path privileged
	run once standard --user app --network container:good "$IMAGE" true
	assert_refused foreign-namespace
}

@test "one container is named by its id, a prefix or its name, and its paths stay text" {
	local id operand
	id=$(engine inspect --format '{{.Id}}' busy)
	for operand in "$id" "${id:0:10}" busy; do
		report "$operand"
		assert_success
		assert_equal "$(answer '[.id, .current_runtime, .observed.uid, .observed.wrote_to[]] | join(" ")')" \
			"$id runc 0 /\\x1b[2J\\xff"
	done
	assert_between "$(answer .observed.processes)" 31 45
	run -0 "$RUNTIERCTL" explain busy
	assert_contains "${id:0:12} busy: running, under runc" 'read-only: /\x1b[2J\xff' "the limit would be 20" \
		"Fits: agent, whose egress is none; use the runtime runtier-agent"
	refute_contains $'\e'
	run -0 "$RUNTIERCTL" explain ended
	assert_contains "read-only: /bin/vi" "Cannot tell how many processes it needs"
	run -2 "$RUNTIERCTL" explain nonesuch
	assert_contains 'no file or container "nonesuch"'
}

@test "a tier, a profile and the policy's floor change the answer" {
	report --profile service ended
	assert_equal "$(answer '[.profile, .concerns, .fit.as_is]')" '["service",[],true]'
	report --tier untrusted held
	assert_equal "$(answer '[.tier, .profile, .fit.profile]')" '["untrusted",null,"agent"]'
	policy '{"minimum_tier": "standard"}'
	run -1 "$RUNTIERCTL" explain never
	assert_contains "Fits: nothing in the policy"
}
