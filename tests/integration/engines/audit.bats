#!/usr/bin/env bats
# The audit log, under Docker 28.
# shellcheck disable=SC2154 # launch sets $id

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }

teardown() {
	remove_containers
	! mountpoint -q "${AUDIT_LOG%/*}" || umount "${AUDIT_LOG%/*}"
}

@test "create, exec, update and the end each add one line, and nothing else does" {
	launch standard
	engine exec it true
	engine update --pids-limit -1 it
	engine rm --force it
	assert_equal "$(wc -l <"$AUDIT_LOG")" 4
	assert_equal "$(audit 'map(.event)')" '["create","exec","update","exit"]'
	assert_equal "$(audit 'map([.container, .tier, .runtime]) | unique')" "[[\"$id\",\"standard\",\"runc\"]]"
	assert_between "$(date +%s --date "$(audit '.[0].time')")" $((EPOCHSECONDS - 300)) "$EPOCHSECONDS"
}

@test "a line lists the rules that changed something, and no others" {
	once standard --user 1000:1000 --pids-limit 10 "$IMAGE" true
	run audit '.[0].rules[]'
	assert_found no-new-privs capabilities read-only-root seccomp
	refute_contains user pids
}

@test "a line says where the tier came from, and what an annotation asked for in vain" {
	once standard --annotation runtier.tier=untrusted "$IMAGE" true
	once standard --annotation runtier.tier=trusted "$IMAGE" true
	assert_equal "$(audit 'map(select(.event == "create") | [.tier, .tier_source, .ignored_tier])')" \
		'[["untrusted","annotation",null],["standard","name","trusted"]]'
}

@test "a refusal is logged with each rule" {
	run ! once standard --pid host --volume /var/log:/host "$IMAGE" true
	assert_equal "$(audit 'map([.tier, ([.refusals[].rule] | unique)])')" \
		'[["standard",["host-namespace","host-path"]]]'
}

@test "the log is private, and holds no environment or arguments" {
	launch standard --env TOKEN=hunter2
	engine exec --env KEY=hunter2 it echo hunter2
	run ! once standard --pid host --env TOKEN=hunter2 "$IMAGE" echo hunter2
	assert_equal "$(audit length)" 3
	run ! grep hunter2 "$AUDIT_LOG"
	[[ $(stat -c %a "$AUDIT_LOG") == 6?0 ]]
}

@test "the log can be moved, or turned off" {
	policy '{"audit_log": "/var/log/elsewhere.jsonl"}'
	once standard "$IMAGE" true
	policy '{"audit_log": false}'
	once standard "$IMAGE" true
	assert_equal "$(jq -r .event /var/log/elsewhere.jsonl | xargs)" "create exit"
	[[ ! -e $AUDIT_LOG ]]
}

@test "a full log stops new containers, but neither kill nor delete" {
	launch standard
	mount -t tmpfs -o size=4k,mode=700 tmpfs "${AUDIT_LOG%/*}"
	head -c 4096 /dev/zero >"$AUDIT_LOG"
	run once standard "$IMAGE" true
	assert_refused audit
	engine kill it
	engine rm --force it
	wait_until 20 no_process_mentions "$id"
}

@test "an unwritable log blocks neither kill nor delete" {
	launch untrusted
	mount -t tmpfs -o ro tmpfs "${AUDIT_LOG%/*}"
	engine stop it
	engine rm it
	wait_until 20 no_process_mentions "$id"
}
