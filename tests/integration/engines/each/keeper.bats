#!/usr/bin/env bats
# The keeper of a gVisor container: what the engine sees through it, and what it holds.
# shellcheck disable=SC2016,SC2154 # scripts for the container's shell; launch sets $id

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

inspect() { engine inspect --format "$1" it; }

launch_kept() {
	launch untrusted "$@"
	front=$(inspect '{{.State.Pid}}')
	minder=$(pgrep --parent "$front")
	sandbox=$(pgrep --parent "$minder" --full '^runsc-sandbox')
}

# assert_ended STATUS
assert_ended() {
	assert_equal "$(engine wait it)" "$1"
	engine rm it
	wait_until 20 is_gone "$id"
}

@test "the engine watches the keeper, which has shed root, the node's mounts and its system calls" {
	launch_kept
	assert_equal "$(<"/proc/$front/comm")" runtier-keeper
	for half in "$front" "$minder"; do
		run cat "/proc/$half/status"
		assert_found $'Uid:\t65533\t65533\t65533\t65533' $'NoNewPrivs:\t1' $'Seccomp:\t2'
		assert_equal "$(readlink "/proc/$half/ns/mnt")" "$(readlink "/proc/$sandbox/ns/mnt")"
	done
	assert_found Cap{Eff,Prm,Bnd}$':\t0000000000000020' # CAP_KILL, to pass signals on
	grep -qx $'CapPrm:\t0000000000000000' "/proc/$front/status"
	run ! grep "$id" "/proc/$minder/cgroup"
}

@test "the workload's exit code, and a signal to the keeper, get through" {
	run -42 once untrusted "$IMAGE" sh -c 'exit 42'
	id=$(engine run --detach --name it --runtime runtier-untrusted --network none "$IMAGE" \
		sh -c 'trap "exit 7" USR1; echo up; sleep 900 & wait')
	wait_until 30 sh -c "${ENGINE%%[0-9]*} logs it | grep -q up"
	kill -USR1 "$(inspect '{{.State.Pid}}')"
	assert_ended 7
}

@test "the death of either half, or of the sandbox, ends the container" {
	local victim
	for victim in front minder sandbox; do
		launch_kept
		kill -KILL "${!victim}"
		wait_until 20 has_ended "$sandbox"
		assert_ended 137
	done
}

@test "so does the death of both halves at once" {
	launch_kept
	kill -STOP "$front" "$minder"
	kill -KILL "$front" "$minder"
	assert_ended 137
}

@test "running out of memory is reported as that" {
	launch_kept --memory 64m --memory-swap 64m
	run engine exec it dd if=/dev/zero of=/dev/null bs=200M count=1
	wait_until 20 has_ended "$sandbox"
	assert_equal "$(engine wait it)" 137
	# This Podman does not say so under runc either.
	[[ $ENGINE == podman* ]] || assert_equal "$(inspect '{{.State.OOMKilled}}')" true
}

@test "stats are those of the sandbox" {
	launch_kept --memory 300m
	engine exec it dd if=/dev/zero of=/tmp/held bs=1M count=100
	run engine stats --no-stream --format '{{.MemUsage}}' it
	[[ $output =~ ^1[0-9][0-9][.0-9]*Mi?B\ /\ 3[01] ]] || fail "$output"
}

@test "a copy into the container does not land on the node" {
	launch_kept
	echo copied >"$BATS_TEST_TMPDIR/file"
	run engine cp "$BATS_TEST_TMPDIR/file" it:/run/copied
	[[ ! -e /run/copied ]]
}
