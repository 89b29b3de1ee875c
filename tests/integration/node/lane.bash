# What the lane's files share: "load lane".
# shellcheck disable=SC2154 # bats sets $output

load ../lib/harness
load machine

# Call it first in setup_file.
need_node() {
	local obstacle
	obstacle=$(node_obstacle)
	[[ -z $obstacle ]] || cannot_run "$obstacle"
}

# node_policy JSON: replaces the node's policy.
node_policy() { on_node write_policy "$1"; }

# The output of guest/reach shows that each PROTOCOL/ADDRESS/PORT answered.
assert_reached() { assert_found "${@/%/=ok}"; }

# The same output shows that each attempt was refused, and no listener has heard from a container.
assert_blocked() {
	local target
	for target; do
		[[ $(finding "${target//\//\\/}" | sort -u) =~ ^(ECONNREFUSED|EHOSTUNREACH|EACCES)$ ]] ||
			fail "$target was not refused:" "$output" || return
		assert_equal "$(on_node times_served "$target")" 0 || return
	done
}

teardown() {
	[[ ${BATS_TEST_COMPLETED-} ]] || node_is_down || on_node journalctl --lines 10 --output cat
}
