#!/usr/bin/env bats
# What a workload finds at each tier, under the built-in policy.
# shellcheck disable=SC2016 # scripts for the container's shell

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }

@test "trusted gets what plain runc gives, and no_new_privs" {
	local plain
	plain=$(engine run --rm --network none --runtime runc "$IMAGE" sh -c 'probe; probe syscall')
	run once trusted "$IMAGE" sh -c 'probe; probe syscall'
	assert_found uid=0 root_writable=yes
	assert_equal "$output" "${plain/no_new_privs=0/no_new_privs=1}"
}

@test "standard is the default: unprivileged, filtered and read-only, on the host's kernel" {
	run engine run --rm --runtime runtier "$IMAGE" probe
	assert_unprivileged
	assert_found "kernel=$(uname -r)" gvisor=no seccomp=2 root_writable=no
	[[ ,$(finding groups), != *,0,* ]] || fail "still in group 0"
}

@test "untrusted is unprivileged and read-only, under gVisor" {
	run once untrusted "$IMAGE" probe
	assert_unprivileged
	assert_found gvisor=yes root_writable=no
}

@test "crun holds standard as runc does" {
	tier_policy standard '{"runtime": "crun", "pids": 40}'
	run once standard --volume "$BATS_TEST_TMPDIR:/work:ro" "$IMAGE" sh -c \
		'probe; probe write /tmp /work; exec probe forks 60'
	assert_unprivileged
	assert_found seccomp=2 root_writable=no /tmp=ok /work=EROFS
	assert_limited forks 40
	assert_equal "$(audit '.[0].runtime')" crun
}

@test "standard stops forks and threads at 512" {
	run once standard --pids-limit 2000 "$IMAGE" sh -c 'probe forks 600; exec probe threads 600'
	assert_limited forks 512
	assert_limited threads 512
}

@test "a lower process limit survives, and an unlimited one does not" {
	run once standard --pids-limit 30 "$IMAGE" probe forks 600
	assert_limited forks 30
	run once standard --pids-limit -1 "$IMAGE" probe forks 600
	assert_limited forks 512
}

@test "added capabilities are dropped, with the system calls that they opened" {
	run once standard --cap-add SYS_ADMIN --cap-add NET_RAW "$IMAGE" sh -c 'probe; probe syscall'
	assert_unprivileged
	assert_filtered bpf setns unshare_user clone_user chroot mount
}

@test "the kernel's files stay masked when the container asks to see them" {
	local unmask=systempaths=unconfined
	[[ $ENGINE != podman* ]] || unmask=unmask=ALL
	run once standard --security-opt $unmask "$IMAGE" sh -c \
		'stat -c keys=%F /proc/keys; grep " /proc/sys " /proc/mounts'
	assert_found "keys=character special file"
	assert_contains "/proc/sys proc ro"
}

@test "the usual scratch paths and HOME take writes, and programs run from them" {
	local tier
	for tier in standard untrusted; do
		run once $tier "$IMAGE" sh -c 'probe write /tmp /var/tmp /run /etc; cd && probe write . &&
			cp /bin/probe /tmp && /tmp/probe syscall getpid; echo "user=$(whoami)"'
		assert_found {/tmp,/var/tmp,/run,.}=ok getpid=ok user=nobody
		refute_contains /etc=ok
	done
}

@test "a writable path hides no mount, at it or beneath it" {
	local tier
	echo mine >"$BATS_TEST_TMPDIR/file"
	for tier in standard untrusted; do
		run once $tier --volume "$BATS_TEST_TMPDIR:/tmp/deep/down" --volume "$BATS_TEST_TMPDIR:/var/tmp" \
			"$IMAGE" sh -c 'echo "$(cat /tmp/deep/down/file),$(cat /var/tmp/file)"; probe write /tmp'
		assert_found mine,mine /tmp=ok
	done
}

@test "input, both outputs and the exit status pass through" {
	local tier
	for tier in standard untrusted; do
		run --separate-stderr once $tier --interactive "$IMAGE" sh -c 'cat; echo err >&2; exit 42' <<<in
		assert_status 42
		# shellcheck disable=SC2154 # set by run
		assert_equal "$output,$stderr" in,err
	done
}

@test "a terminal and --init work" {
	local tier
	for tier in standard untrusted; do
		run once $tier --tty --init "$IMAGE" sh -c '[ -t 1 ] && echo terminal; echo "parent=$PPID"; probe'
		assert_found terminal parent=1
		assert_unprivileged
	done
}

@test "project folders, volumes and a read-only /etc/localtime are admitted" {
	local tier project=$BATS_TEST_TMPDIR/project
	mkdir -m 777 "$project"
	for tier in standard untrusted; do
		run once $tier --user app --volume "$project:/work" --volume "data-$tier:/home/app" \
			--volume /etc/localtime:/etc/localtime:ro "$IMAGE" sh -c \
			"echo done >/work/$tier; probe write /home/app; head -c 4 /etc/localtime"
		assert_found /home/app=ok TZif
		assert_equal "$(<"$project/$tier")" "done"
	done
}

@test "a server that ran as root can still bind port 80" {
	run once standard --network bridge "$IMAGE" sh -c \
		'probe listen tcp 80 >/tmp/said & until [ -s /tmp/said ]; do sleep 0.05; done; cat /tmp/said'
	assert_found listen=ok
}
