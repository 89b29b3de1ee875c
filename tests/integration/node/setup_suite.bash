# One boot serves every file of the lane.

load ../lib/harness
load machine

setup_suite() {
	export NODE_DIR=$BATS_SUITE_TMPDIR/node
	[[ -z $(node_obstacle) ]] || return 0
	node_boot
	on_node set_up_node
}

teardown_suite() { node_stop; }
