#!/usr/bin/env bats
# Containers that ask for the host, as the engine's client reports them.

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

# refuses RULE FLAG...: nothing runs, and the engine takes the message for no missing command.
refuses() {
	run once standard "${@:2}" "$IMAGE" echo the workload ran
	assert_refused "$1"
	refute_contains "the workload ran"
	((status != 127)) || fail "exit status 127 means that the command was not found"
	[[ $ENGINE == podman* ]] || assert_status 125
}

@test "a privileged container is refused" {
	refuses privileged --privileged
	run once untrusted --privileged "$IMAGE" probe
	assert_refused privileged
	assert_contains "at tier untrusted"
}

@test "each of the host's namespaces is refused" {
	local flag
	for flag in --pid --network --ipc --uts; do refuses host-namespace $flag host; done
}

@test "another container's namespaces are refused" {
	local flag
	launch trusted --ipc shareable
	for flag in --pid --network --ipc; do refuses foreign-namespace $flag container:it; done
}

@test "a device is refused, as a node, a bind or a rule" {
	mknod "$BATS_TEST_TMPDIR/device" c 240 0
	refuses host-device --device "$BATS_TEST_TMPDIR/device:/dev/extra"
	refuses host-device --volume "$BATS_TEST_TMPDIR/device:/extra"
	refuses host-device --device-cgroup-rule 'c 240:* rwm'
}

@test "an engine's socket is refused, even read-only, and so is its folder" {
	local folder=$BATS_TEST_TMPDIR/sockets
	mkdir "$folder"
	perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => shift) or die' "$folder/docker.sock"
	refuses host-socket --volume "$folder/docker.sock:/docker.sock:ro"
	refuses host-socket --volume "$folder:/sockets"
}

@test "a system path is refused, as is its parent or a part of it" {
	local path
	for path in /etc /var /usr/bin /; do refuses host-path --volume "$path:/host:ro"; done
}

@test "a system path is refused through a symlink, a bind mount or a volume" {
	mkdir -p /var/log/private "$BATS_TEST_TMPDIR/alias"
	ln -s /var/log/private "$BATS_TEST_TMPDIR/link"
	refuses host-path --volume "$BATS_TEST_TMPDIR/link:/host"
	mount --bind /var/log/private "$BATS_TEST_TMPDIR/alias"
	refuses host-path --volume "$BATS_TEST_TMPDIR/alias:/host"
	refuses host-path --volume "$BATS_TEST_TMPDIR:/host"
	engine volume create --opt type=none --opt o=bind --opt device=/var/log/private disguised
	refuses host-path --volume disguised:/host
}

@test "runtier's own policy cannot be mounted" {
	refuses host-path --volume "${POLICY%/*}:/host"
}

@test "every reason comes at once, each with its remedy" {
	refuses host-namespace --pid host --privileged --volume /var/log:/host
	assert_refused privileged host-path
	assert_contains "refused at tier standard" "PID namespace" /var/log "tier trusted"
}

@test "without runsc, untrusted starts nothing and says why" {
	policy '{"runtimes": {"runsc": {"path": "/usr/bin/absent-runsc"}}}'
	run once untrusted "$IMAGE" echo the workload ran
	assert_refused runtime
	assert_contains /usr/bin/absent-runsc
	refute_contains "the workload ran"
	((status != 127))
}

@test "a policy that does not load stops every tier" {
	write_policy '{"tiers": '
	refuses bad-policy
	run once trusted "$IMAGE" probe
	assert_refused bad-policy
}

@test "a refused container leaves no record and no process" {
	local id
	id=$(engine create --runtime runtier --network none --pid host "$IMAGE" probe)
	run engine start "$id"
	assert_refused host-namespace
	wait_until 20 no_process_mentions "$id"
	assert_equal "$(find /run/runtier -name "*$id*" 2>/dev/null)" ""
}
