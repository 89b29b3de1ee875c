# System calls under cgroup v2, in the tests' emulated node, where times would mean nothing.
# Sourced by tests/bench/run.
# shellcheck disable=SC2154 # it sets $default

# shellcheck source=tests/integration/node/machine.bash
source "$RUNTIER_TOP/tests/integration/node/machine.bash"

# Usage: sh -c "$COUNT" sh SPEC RUNTIME... Prints the calls of a life, the runtime's included.
# shellcheck disable=SC2016 # that shell expands it
readonly COUNT='mkdir -p /tmp/bundle && cd /tmp/bundle && printf %s "$1" >config.json && shift &&
	strace --follow-forks --summary-only --summary-columns=calls --output=calls \
		sh -ec "$* create it; $* start it; $* delete --force it" >&2 && awk "/total/ { print \$1 }" calls'

count_life() {
	local calls
	calls=$(on_node sh -c "$COUNT" sh "${spec//@ID@/it}" "${@:2}")
	contender=$1 note 0 "$calls"
}

group_node() {
	# The node has a /run of its own, which would hide ours.
	local NODE_DIR=$TMPDIR/node RUNTIER_PREFIX=/mnt/prefix spec
	private_tmpfs /mnt
	install -D "$RUNTIER" $RUNTIER_PREFIX/bin/runtier
	spec=$(jq -c '.root.path = "/images/rootfs" | del(.mounts[] | select(.type == "bind"))' <<<"$default")
	use_policy '{"profiles": {"on-crun": {"tier": "standard", "runtime": "crun"}}}'
	node_boot
	# shellcheck disable=SC2016 # that shell expands it
	on_node sh -c 'umask 022 && printf %s "$1" >/tmp/policy.json' sh "$(<"$POLICY")"
	for _ in 1 2 3; do
		count_life v2_runc $RUNTIER_PREFIX/bin/runtier --policy /tmp/policy.json
		count_life v2_crun $RUNTIER_PREFIX/bin/runtier --policy /tmp/policy.json --profile on-crun
		count_life v2_bare runc
	done
	node_stop
	row "Under cgroup v2: system calls of a life on crun, over runc's on Docker's spec" calls v2_crun v2_bare
	row "Under cgroup v2: system calls of a life on runc, over runc's on Docker's spec" calls v2_runc v2_bare
}
