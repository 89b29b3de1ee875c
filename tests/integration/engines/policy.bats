#!/usr/bin/env bats
# Tier resolution, annotations and the policy's keys, under Docker 28.
# shellcheck disable=SC2016,SC2154 # scripts for the container's shell; launch sets $id

load lane

setup_file() {
	echo '{"tiers": {"standard": {"uid": 4321}}}' >"$BATS_FILE_TMPDIR/named.json"
	start_engine "$(jq -n '{runtimes: {
		"runtier-flag": {path: env.RUNTIER, runtimeArgs: ["--tier", "untrusted"]},
		"runtier-named": {path: env.RUNTIER, runtimeArgs: ["--policy=\(env.BATS_FILE_TMPDIR)/named.json"]}
	}}')"
}

teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "an annotation raises the tier, with no policy file at all" {
	remove_policy
	run engine run --rm --runtime runtier --annotation runtier.tier=untrusted --network none "$IMAGE" probe
	assert_unprivileged
	assert_found gvisor=yes root_writable=no rlimit_nproc=256
}

@test "an annotation cannot lower the tier" {
	run engine run --rm --runtime runtier --annotation runtier.tier=trusted --network none "$IMAGE" probe
	assert_unprivileged
	run once untrusted --annotation runtier.tier=standard "$IMAGE" probe
	assert_found gvisor=yes
}

@test "an unknown or empty tier name is refused" {
	local name
	for name in Untrusted ''; do
		run once trusted --annotation "runtier.tier=$name" "$IMAGE" probe
		assert_refused bad-tier
	done
}

@test "--tier and --policy work as the engine's runtime arguments" {
	run once flag "$IMAGE" probe
	assert_found gvisor=yes
	run once named "$IMAGE" probe
	assert_unprivileged 4321
}

@test "default_tier applies to the plain name, and minimum_tier to every name" {
	policy '{"default_tier": "trusted"}'
	run engine run --rm --runtime runtier --network none "$IMAGE" probe
	assert_found uid=0
	policy '{"minimum_tier": "standard"}'
	run once trusted "$IMAGE" probe
	assert_unprivileged
}

@test "Kubernetes' annotations lower nothing under Docker" {
	policy '{"namespaces": {"kube-system": "trusted"}}'
	run engine run --rm --runtime runtier --network none --annotation io.kubernetes.cri.container-type=sandbox \
		--annotation io.kubernetes.cri.sandbox-namespace=kube-system "$IMAGE" probe
	assert_unprivileged
}

@test "every control of standard can be turned off" {
	tier_policy standard '{"no_new_privs": false, "capabilities": ["*"], "pids": 0, "non_root": false,
		"read_only_root": false, "seccomp": {"narrow": false}, "egress": {"mode": "open"}}'
	run once standard --security-opt seccomp=unconfined "$IMAGE" sh -c 'probe; probe forks 600'
	assert_found uid=0 no_new_privs=0 root_writable=yes seccomp=0 forks=600 cap_effective=00000000a80425fb
}

@test "controls can be turned on at trusted" {
	tier_policy trusted '{"pids": 20, "non_root": true, "uid": 700, "gid": 701, "capabilities": []}'
	run once trusted "$IMAGE" sh -c 'probe; exec probe forks 40'
	assert_unprivileged 700 701
	assert_limited forks 20
}

@test "a kept capability stays usable, and is not given to a container that dropped it" {
	tier_policy standard '{"capabilities": ["CAP_SYS_CHROOT"]}'
	run once standard "$IMAGE" sh -c 'probe; chroot / echo entered'
	assert_found uid=65534 cap_{effective,bounding}=0000000000040000 entered
	run once standard --cap-drop SYS_CHROOT "$IMAGE" probe
	assert_unprivileged
}

@test "ceilings on memory and CPU reach the cgroup, and lower requests stay" {
	local limits='cd /sys/fs/cgroup; cat memory.max cpu.max memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us 2>&- |
		cut -d" " -f1'
	tier_policy standard '{"memory": "128MiB", "cpus": 0.5}'
	run once standard "$IMAGE" sh -c "$limits"
	assert_found $((128 << 20)) 50000
	run once standard --memory 64m --cpus 0.25 "$IMAGE" sh -c "$limits"
	assert_found $((64 << 20)) 25000
}

@test "update cannot lift the process limit, but can lower it" {
	tier_policy standard '{"pids": 60}'
	launch standard
	local limit
	for limit in -1 0 5000; do
		engine update --pids-limit $limit it
		run engine exec it probe forks 100
		assert_limited forks 60
	done
	engine update --pids-limit 20 it
	run engine exec it probe forks 100
	assert_limited forks 20
}

@test "an allowed host path is admitted, read-only if the policy says so" {
	mkdir -p /var/log/shared /var/log/shared-not
	echo hello >/var/log/shared/file
	tier_policy standard '{"allow": {"host_paths": ["/var/log/shared:ro"]}}'
	run once standard --volume /var/log/shared:/host:ro "$IMAGE" cat /host/file
	assert_found hello
	run once standard --volume /var/log/shared:/host "$IMAGE" probe
	assert_refused host-path
	run once standard --volume /var/log/shared-not:/host:ro "$IMAGE" probe
	assert_refused host-path
}

@test "an allowed device is admitted, and no other" {
	mknod "$BATS_TEST_TMPDIR/gpu0" c 240 0
	mknod "$BATS_TEST_TMPDIR/disk" c 240 1
	tier_policy standard "{\"allow\": {\"devices\": [\"$BATS_TEST_TMPDIR/gpu*\"]}}"
	run once standard --device "$BATS_TEST_TMPDIR/gpu0:/dev/gpu" "$IMAGE" stat -c %t:%T /dev/gpu
	assert_found f0:0
	run once standard --device "$BATS_TEST_TMPDIR/disk:$BATS_TEST_TMPDIR/gpu0" "$IMAGE" probe
	assert_refused host-device
}

@test "an allowed namespace is shared" {
	tier_policy standard '{"allow": {"namespaces": ["uts"]}}'
	run once standard --uts host "$IMAGE" hostname
	assert_found "$(hostname)"
}

@test "a sysctl of the container's own namespace is set" {
	run once standard --sysctl net.core.somaxconn=777 "$IMAGE" cat /proc/sys/net/core/somaxconn
	assert_found 777
}

@test "seccomp.allow adds a system call to our list" {
	tier_policy standard '{"seccomp": {"allow": ["add_key"]}}'
	run once standard --security-opt seccomp=unconfined "$IMAGE" probe syscall add_key keyctl
	assert_found add_key=EFAULT keyctl=EPERM
}

@test "Docker gets the features, and the version is in the form that it reads" {
	run engine info --format '{{json .Runtimes.runtier}}'
	assert_contains ociVersionMax
	run "$RUNTIER" --version
	[[ ${lines[0]} =~ ^runtier\ version\ [0-9] && ${lines[1]} == "commit: "* ]] || fail "$output"
}

@test "a user other than root stays, but group 0 does not" {
	run once standard --user 1234:0 --group-add 0 --group-add 77 "$IMAGE" probe
	assert_unprivileged 1234 65534
	[[ ,$(finding groups), == *,77,* && ,$(finding groups), != *,0,* ]] || fail "$output"
}

@test "a container with no seccomp profile gets ours" {
	run once standard --security-opt seccomp=unconfined "$IMAGE" sh -c 'probe syscall; probe threads 4'
	assert_filtered io_uring_setup keyctl add_key bpf perf_event_open userfaultfd unshare_user \
		clone_user socket_vsock socket_alg
	assert_found clone3=ENOSYS socket_inet=ok threads=4
}

@test "a profile that allows by default is narrowed, and keeps its own denials" {
	echo '{"defaultAction": "SCMP_ACT_ALLOW",
		"syscalls": [{"names": ["getpriority"], "action": "SCMP_ACT_ERRNO"}]}' >"$BATS_TEST_TMPDIR/profile"
	run once standard --security-opt "seccomp=$BATS_TEST_TMPDIR/profile" "$IMAGE" probe syscall
	assert_found getpid=ok {getpriority,keyctl,io_uring_setup,unshare_user}=EPERM
}

@test "a running container keeps its tier when the policy loosens" {
	launch standard
	tier_policy standard '{"non_root": false, "no_new_privs": false, "capabilities": ["*"]}'
	run engine exec it probe
	assert_unprivileged
}

@test "a container stops after the policy named another runtime" {
	tier_policy standard '{"runtime": "runsc"}'
	launch standard
	remove_policy
	engine kill it
	engine rm --force it
	wait_until 20 no_process_mentions "$id"
}

@test "of a list of runtimes the first installed one runs, and the container keeps it" {
	local list='"tiers": {"standard": {"runtime": ["runsc", "crun"]}}'
	policy "{$list, \"runtimes\": {\"runsc\": {\"path\": \"/missing\"}}}"
	launch standard
	policy "{$list}"
	run engine exec it probe
	assert_found gvisor=no
	assert_equal "$("$RUNTIERCTL" ps --json | jq -r '.containers[].runtime')" crun
	run once standard "$IMAGE" probe
	assert_found gvisor=yes
	policy "{$list, \"runtimes\": {\"runsc\": {\"path\": \"/missing\"}, \"crun\": {\"path\": \"/missing\"}}}"
	run once standard "$IMAGE" probe
	assert_refused runtime
	assert_contains "none of the runtimes in tiers.standard.runtime is installed: runsc, crun"
}

@test "trusted admits what the other tiers refuse" {
	run once trusted --privileged --uts host --volume /var/log:/host:ro "$IMAGE" sh -c 'probe; hostname'
	assert_found uid=0 seccomp=0 "$(hostname)"
}

@test "32-bit programs run only where the policy admits them" {
	[[ $(uname -m) == x86_64 ]] || cannot_run "the test program is for x86"
	local run_it=(once standard --volume "$BATS_TEST_TMPDIR/exit32:/exit32" "$IMAGE" /exit32)
	cc -m32 -nostdlib -static -x assembler -o "$BATS_TEST_TMPDIR/exit32" - \
		<<<'.globl _start; _start: mov $1, %eax; mov $32, %ebx; int $0x80'
	run -$((128 + $(kill -l SYS))) "${run_it[@]}"
	tier_policy standard '{"seccomp": {"allow_32bit": true}}'
	run -32 "${run_it[@]}"
}
