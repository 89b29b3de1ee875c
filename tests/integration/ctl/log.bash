# For tests that write the audit log themselves.

# log EVENT CONTAINER [MEMBERS]: prints a line of it. MEMBERS is jq's, as in 'kind: "pids"'.
log() {
	jq -nc --arg event "$1" --arg container "$2" --arg time "${TIME:-2026-03-01T12:00:00.000000Z}" \
		"{version: 1, \$time, \$event, \$container, tier: \"untrusted\", profile: \"${PROFILE:-agent}\",
			runtime: \"runsc\"} + {${3-}}"
}

# attempt blocked|reached CONTAINER KIND TARGET [MEMBERS]
attempt() { TARGET=$4 log "$1" "$2" "kind: \"$3\", target: env.TARGET, count: 1, ${5-}"; }

start_log() {
	remove_policy
	rm -rf "${AUDIT_LOG%/*}" "${POLICY%/*}/policy.d"
	mkdir "${AUDIT_LOG%/*}"
	export TZ=UTC
}
