# Containers from before an upgrade. Between "downgrade" and "upgrade", the installed programs are
# those of the earlier release. Without that build, or with UPGRADE_FROM=fixtures, "upgrade" puts the
# release's stored records in place of the containers' own.

RELEASE_PREFIX=${RUNTIER_PREFIX%/*}
RELEASE_PREFIX=$RUNTIER_CACHE/release/${RELEASE_PREFIX##*/}$RUNTIER_PREFIX

has_release() { [[ ${UPGRADE_FROM-} != fixtures && -x $RELEASE_PREFIX/bin/runtier ]]; }

downgrade() {
	has_release || return 0
	mount --bind "$RELEASE_PREFIX/bin" "$RUNTIER_PREFIX/bin"
	mount --bind "$RELEASE_PREFIX/libexec" "$RUNTIER_PREFIX/libexec"
}

# The stored record of the same kind, with what identifies this container.
age_record() {
	local kind
	kind=$(jq -r '"\(.runtime.name)-\(.pod.role)"' "$1")
	jq -c --slurpfile own "$1" '$own[0] as $now | . + ($now | {id, root, bundle, pod})
		| .runtime = $now.runtime | del(.resolv_conf) | .host += ($now.host | {cgroups} +
			if .sandbox_pid > 0 then {pid: .sandbox_pid, started: .sandbox_started} else {pid, started} end)
	' "$RUNTIER_TOP/tests/fixtures/records/version-1-$kind.json" >"$1.aged"
	mv "$1.aged" "$1"
}

upgrade() {
	local record
	if has_release; then
		umount --lazy "$RUNTIER_PREFIX"/{bin,libexec}
	else
		for record in /run/runtier/containers/*/record.json; do age_record "$record"; done
	fi
	assert_equal "$(jq .version /run/runtier/containers/*/record.json | sort -u)" 1
}

# listed ID: the container's tier, state and drift, as "runtierctl ps" has them.
listed() {
	"$RUNTIERCTL" ps --json | jq -r --arg id "$1" \
		'.containers[] | select(.id == $id) | [.tier, .state, .drift[]] | join(" ")'
}
