# The keepers and the gateway are killed at each of their system calls, and each is made to fail.
# shellcheck disable=SC2119,SC2030,SC2031,SC2034 # arguments are optional; each case has its own shell

# shellcheck source=tests/integration/stress/lane.bash
source "$BATS_TEST_DIRNAME/lane.bash"

# Puts a script in each program's place. Where $FAULTY is the program's role, it runs under strace
# with $STRACE_FLAGS; and it keeps its pid, which the engine may be watching. A keeper counts on
# starting with its signals blocked, which a shell undoes.
setup_file() {
	local name real=/run/runtier-test/real
	mkdir -p $real
	for name in runtier-{keeper,gateway}; do
		cp "${PROBE%/*}/$name" $real
		install -m 755 /dev/stdin "$real/$name.script" <<-EOF
			#!/bin/bash
			[[ \$1 == "\$FAULTY" ]] || exec env --block-signal $real/$name "\$@"
			exec env --block-signal strace --daemonize --follow-forks --detach-on=execve --quiet=attach \\
				\$STRACE_FLAGS $real/$name "\$@"
		EOF
		mount --bind "$real/$name.script" "${PROBE%/*}/$name"
	done
}

teardown_file() { umount "${PROBE%/*}"/runtier-{keeper,gateway}; }

has_settled() { has_reported || [[ $(runtier state "$ID") != *'"running"'* ]]; }

# The fault may come at any time, so the container may end at any time.
faulty_life() {
	local trace=$WORK/trace-$BASHPID
	# runsc takes an id for a prefix, so none may begin another.
	choose "$FAULTY-$1-x" "$NAMED_SPEC"
	[[ $2 != all ]] || trace=$WORK/trace
	export STRACE_FLAGS="--output $trace"
	[[ $2 == all ]] || STRACE_FLAGS+=" --trace $2 --inject $2:$4:when=$3"
	# strace has a copy of the socket that a keeper reports on, so runtier cannot see it hang up.
	[[ "$2 $4" != "sendto error=EIO" ]] || local PATIENCE=15

	if create --profile "kept-$TIER" && runtier start "$ID"; then
		wait_until 120 has_settled
		status=0 output=$(<"$BUNDLE/output")
		! has_reported || assert_tier
		[[ $2 != all ]] || assert_found unlisted=refused
		wait_until 30 has_shed_helpers
		tally confined
	else
		[[ $2 != all ]]
		wait_until 30 has_settled
		status=0 output=$(<"$BUNDLE/output")
		! has_reported || assert_tier
		tally stopped
	fi
	remove
	wait_until 30 has_no_helpers
	if [[ $(<"$trace") =~ INJECTED|killed\ by\ SIGKILL ]]; then tally injected; else tally missed; fi
}

has_no_helpers() { ! pgrep --list-full --full "runtier-(keeper|gateway) [a-z]+ [0-9]+ $ID "; }

# sweep_role RUNTIME ROLE COUNT
sweep_role() {
	use "$1"
	export FAULTY=$2
	faulty_life trace all - - >/dev/null
	sweep 4 faulty_life < <(faults_in $WORK/trace | share "$3")
	assert_between "$(tallied missed)" 0 $((2 + $(tallied injected) / 10))
	assert_audit_whole
	assert_nothing_left
}

@test "after a fault in the gateway or its keeper, a container is confined or stops, and leaves nothing" {
	sweep_role crun keep 24
}

@test "after a fault in the timer, the same holds" { sweep_role crun timer 12; }

@test "after a fault in a sandbox's keeper, the same holds" { sweep_role runsc sandbox 50; }

@test "a gateway that cannot come up fails the start at once" {
	use crun
	export FAULTY=keep STRACE_FLAGS="--output /dev/null --trace epoll_create1 --inject epoll_create1:signal=KILL"
	choose main "$NAMED_SPEC"
	create --profile kept-standard
	SECONDS=0
	run runtier start "$ID"
	assert_refused egress
	assert_between $SECONDS 0 15
	assert_never_ran
	remove
	assert_nothing_left
}

@test "the gateway has a second to pass on a container's last words, and then ends by itself" {
	use crun
	choose main "$NAMED_SPEC"
	launch --profile kept-standard
	local start=${EPOCHREALTIME/./}
	runtier kill "$ID" KILL
	wait_until 30 has_no_helpers
	assert_between $(((${EPOCHREALTIME/./} - start) / 1000)) 990 30000
	remove
	assert_nothing_left
}
