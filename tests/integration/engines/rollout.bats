#!/usr/bin/env bats
# The commands of docs/rollout.md, in their order. Those for pods are in the kubernetes lane.
# shellcheck disable=SC2317 # the page calls these functions

load lane
load ../lib/page
load ../lib/clients

setup_file() { hide_other_engines && start_engine '{"runtimes": null}'; }

teardown_file() {
	stop_engine
	rm -rf "${POLICY%/*}/policy.d"
}

sudo() { "$@"; }

runtierctl() {
	[[ $1 != configure ]] || set -- "$@" --config "$ENGINE_DIR/daemon.json"
	"$RUNTIERCTL" "$@"
}

runtimes() { docker info --format '{{.DefaultRuntime}} {{range $name, $_ := .Runtimes}}{{$name}} {{end}}'; }
differs_from() { [[ $(runtimes) != "$1" ]]; }

systemctl() {
	local before
	before=$(runtimes)
	kill -HUP "$(<"$(jq -r .pidfile "$ENGINE_DIR/daemon.json")")"
	wait_until 20 differs_from "$before"
}

# follow HEADING [N]
follow() {
	local commands
	commands=$(page_commands rollout.md "$@") || return
	commands=${commands//\/etc\/runtier/${POLICY%/*}}
	commands=${commands//\/etc\/docker/$ENGINE_DIR}
	commands=${commands//WEB_IMAGE/$IMAGE probe pause}
	commands=${commands//BACKUP_IMAGE/$IMAGE ls /logs}
	echo "$*" >>followed
	eval "${commands//$'\n'/" && "}"
}

without_ids() { sed -E 's/^[0-9a-f]{12}//'; }

@test "the page takes a node from plain runc to runtier as its default, and back" {
	cd "$BATS_TEST_TMPDIR"
	start_afresh
	docker run --detach --name api --user app "$IMAGE" probe pause
	docker run --detach --name web "$IMAGE" probe pause
	docker exec web sh -c 'mkdir -p /var/cache/web && touch /var/cache/web/index'
	docker run --name backup --user app --volume /var/log:/logs:ro "$IMAGE" true

	run -1 follow "1. See what would happen"
	diff <(without_ids <<<"$output") <(page_block rollout.md text | without_ids)
	run -0 follow "1. See what would happen" 2
	assert_contains " web: running, under runc" "process.user.uid: 0 -> 65534" "Egress: public" \
		$'Admitted\nWould probably break' "Fits: service"
	run -0 follow "1. See what would happen" 3
	assert_equal "$output" $'backup\nweb'
	run -1 follow "4. Make runtier the default"
	[[ $(runtimes) != *runtier* ]]

	page_block rollout.md json >draft.json
	run -0 follow "2. Write profiles for the rest"
	assert_contains "Fits: backup, which it would get"
	follow "3. Move the containers, one at a time"
	follow "3. Move the containers, one at a time" 2
	docker exec web touch /index
	docker start --attach backup

	run -0 follow "4. Make runtier the default"
	assert_contains "0 refused, 0 at risk, 3 ok"
	run docker run --rm "$IMAGE" probe
	assert_unprivileged
	docker restart -t 0 api
	run -0 follow "4. Make runtier the default" 2
	assert_equal "$(grep -c unconfined <<<"$output")" 1

	follow "4. Make runtier the default" 3
	run docker run --rm "$IMAGE" probe
	assert_found uid=0
	# Every block has run, but for the one about pods.
	assert_equal "$(sort -u followed | wc -l)" \
		$(($(grep -B 1 '^    ' "$RUNTIER_TOP/docs/rollout.md" | grep -c '^$') - 1))
}
