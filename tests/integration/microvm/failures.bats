#!/usr/bin/env bats
# What keeps a microVM from starting, and what the message says. runtier is called with no engine.

load ../lib/harness
load microvm

setup_file() { use_microvm; }

setup() {
	BUNDLE=$BATS_TEST_TMPDIR/bundle
	microvm_policy
	make_bundle "$BUNDLE" uname -r
}

teardown() {
	"$RUNTIER" delete --force vm
	assert_nothing_left
}

# As an engine does it. Prints what runtier and the workload said.
create_and_start() {
	local code=0
	"$@" "$RUNTIER" --tier untrusted create --bundle "$BUNDLE" vm \
		</dev/null &>"$BUNDLE/output" 3>&- && "$RUNTIER" start vm || code=$?
	cat "$BUNDLE/output"
	return $code
}

# fake_guest SCRIPT: takes QEMU's place in the jail. Descriptor 4 is the guest's end of the link.
fake_guest() {
	local fake=$BATS_TEST_TMPDIR/qemu
	printf '#!/usr/bin/bash\n%s\nexec /usr/bin/sleep 600\n' "$1" >"$fake"
	chmod 755 "$fake"
	microvm_policy '{"runtimes": {"microvm": {"path": "'"$fake"'", "boot_timeout": '"${2:-60}"'}}}'
}

HELLO='\0\0\0\0\1\0\0\0'

@test "a missing /dev/kvm is named, and nothing else is tried" {
	microvm_policy '{"runtimes": {"microvm": {"accelerator": "kvm"}}}'
	run create_and_start with_dev :
	assert_refused runtime
	assert_contains "/dev/kvm is missing"
}

@test "so is one that is not usable" {
	microvm_policy '{"runtimes": {"microvm": {"accelerator": "kvm"}}}'
	run create_and_start with_dev "mknod /dev/kvm c 1 3"
	assert_refused runtime
	assert_contains "/dev/kvm is unusable"
}

@test "with this machine's own KVM the workload runs in a guest, or the message says why not" {
	microvm_policy '{"runtimes": {"microvm": {"accelerator": "kvm", "boot_timeout": 5}}}'
	run create_and_start
	echo "$output"
	if ((status == 0)); then
		wait_until 30 grep -x "$(guest_release)" "$BUNDLE/output"
	else
		[[ $output =~ /dev/kvm\ is\ (missing|unusable)|did\ not\ come\ up|before\ the\ guest\ came\ up ]]
	fi
}

@test "a guest that does not come up in time is stopped" {
	fake_guest : 1
	run create_and_start
	assert_failure
	assert_contains "did not come up within 1 s"
	wait_until 30 assert_no_vm
}

@test "a VMM that dies is quoted" {
	fake_guest 'echo "no room for a guest" >&2; exit 1'
	run create_and_start
	assert_failure
	assert_contains "stopped before the guest came up" "no room for a guest"
}

@test "a guest that announces a frame of 4 GiB is stopped" {
	fake_guest "printf '$HELLO\x0d\1\0\0\xff\xff\xff\xff' >&4"
	run create_and_start
	assert_failure
	assert_contains "the guest broke the protocol"
}

@test "a guest's words reach the log as one line of text" {
	fake_guest "printf '$HELLO\x09\0\0\0\x08\0\0\0a\x1b[2J\n\"b' >&4"
	"$RUNTIER" --tier untrusted create --bundle "$BUNDLE" vm </dev/null &>/dev/null 3>&-
	run ! "$RUNTIER" --log "$BUNDLE/log" --log-format json start vm
	run jq -r .msg "$BUNDLE/log"
	assert_contains 'in its microVM: a [2J "b'
}

@test "a guest of another version is turned away" {
	fake_guest "printf '\0\0\0\0\xff\0\0\0' >&4"
	run create_and_start
	assert_failure
	assert_contains "another version" "runtierctl configure microvm"
}

@test "a missing command exits with 127, and is named" {
	edit_spec "$BUNDLE" '.process.args = ["no-such-program"]'
	run -127 "$RUNTIER" --tier untrusted run --bundle "$BUNDLE" vm
	assert_contains no-such-program "not found"
}

@test "what a microVM cannot give is refused by name" {
	microvm_policy '{"tiers": {"untrusted": {"allow": {"host_paths": ["*"]}}}}'
	mkfifo "$BUNDLE/fifo"
	edit_spec "$BUNDLE" '.mounts += [{destination: "/fifo", source: "fifo", options: ["bind"]}]'
	run create_and_start
	assert_refused runtime
	assert_contains "/fifo" "neither a folder nor a regular file"
}

@test "missing boot files are refused with the remedy" {
	microvm_policy '{"runtimes": {"microvm": {"boot_dir": "/run/nothing"}}}'
	run create_and_start
	assert_refused runtime
	assert_contains "runtierctl configure microvm"
}

@test "doctor notices a kernel that has changed since the boot files were made" {
	local root=$BATS_TEST_TMPDIR/root kernel
	kernel=$root/boot/vmlinuz-$(guest_release)
	install -D "$(guest_kernel)" "$kernel"
	ln -s "$RUNTIER_CACHE/node/kernel/lib" "$root/lib"
	fake_guest 'exit 1' # doctor's probe is not what this is about
	jq --arg kernel "$kernel" --arg dir "$root/files" \
		'.runtimes.microvm += {kernel: $kernel, boot_dir: $dir}' "$POLICY" | write_policy
	"$RUNTIERCTL" configure microvm
	run "$RUNTIERCTL" doctor
	assert_contains "$(guest_release)" emulated
	refute_contains stale
	touch -d tomorrow "$kernel"
	run "$RUNTIERCTL" doctor
	assert_failure
	assert_contains stale "$kernel" "runtierctl configure microvm"
}

@test "a workload that ends with files open on a volume ends its VM" {
	local volume=$BATS_TEST_TMPDIR/volume
	mkdir -m 777 "$volume"
	# shellcheck disable=SC2016 # the guest's shell and jq expand them
	{
		edit_spec "$BUNDLE" '.process.args = ["sh", "-c", $script]' \
			--arg script 'for fd in $(seq 100 400); do eval "exec $fd>/mnt/$fd"; done; exit 7'
		edit_spec "$BUNDLE" --arg source "$volume" \
			'.mounts += [{destination: "/mnt", type: "bind", $source, options: ["rbind"]}]'
	}
	run timeout --signal KILL 120 "$RUNTIER" --tier untrusted run --bundle "$BUNDLE" vm </dev/null
	assert_status 7
	assert_equal "$(find "$volume" -type f | wc -l)" 301
}
