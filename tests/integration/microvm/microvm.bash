# What the lane's files share. A boot takes seconds, so one VM serves many tests where it can.

export BOOT_DIR=/run/runtier-test/microvm

guest_kernel() { compgen -G "$RUNTIER_CACHE/node/kernel/boot/vmlinuz-*"; }

guest_release() { guest_kernel | sed 's/.*vmlinuz-//'; }

# microvm_policy [JSON]: untrusted runs in an emulated microVM. JSON is merged over that.
microvm_policy() {
	jq -n --arg kernel "$(guest_kernel)" --argjson more "${1:-"{}"}" '{
		runtimes: {microvm: {accelerator: "emulated", kernel: $kernel, boot_dir: env.BOOT_DIR,
			boot_timeout: 180, memory: "256MiB"}},
		tiers: {untrusted: {runtime: "microvm"}}
	} * $more' | write_policy
}

# use_microvm [JSON]: the same, and makes the boot files.
use_microvm() {
	need qemu-system-x86_64 || return
	guest_kernel >/dev/null || cannot_run "the guest's kernel has not been fetched" || return
	microvm_policy "$@"
	"$RUNTIERCTL" configure microvm >/dev/null
}

# make_bundle DIR COMMAND...: a bundle for calling runtier with no engine.
make_bundle() {
	mkdir -p "$1"
	runc spec --bundle "$1"
	# shellcheck disable=SC2016 # jq expands them
	edit_spec "$1" --arg root "$(busybox_rootfs)" '.root.path = $root |
		.process += {terminal: false, args: $ARGS.positional}' --args -- "${@:2}"
}

# edit_spec DIR JQ_ARGUMENT...
edit_spec() {
	jq "${@:2}" <"$1/config.json" >"$1/edited.json"
	mv "$1/edited.json" "$1/config.json"
}

# The lane has a PID namespace of its own, so these are all of the lane's.
vm_processes() { pgrep -l 'qemu|virtiofsd|runtier-vmm' || true; }

assert_no_vm() { assert_equal "$(vm_processes)" ""; }

assert_nothing_left() { wait_until 60 has_no_leftovers; }

has_no_leftovers() {
	assert_equal "$(
		vm_processes
		find /run/runtier/containers -mindepth 1 2>/dev/null
		findmnt -rn -o TARGET | grep ^/run/runtier/
	)" ""
}

# proc_field PID NAME: a line of /proc/PID/status, with single spaces.
proc_field() { sed -n "s/^$2:\s*//p" "/proc/$1/status" | xargs; }

# with_dev SCRIPT COMMAND...: runs COMMAND with a /dev that has only null, and what SCRIPT adds.
with_dev() {
	unshare --mount sh -ec "mount -t tmpfs dev /dev; mknod /dev/null c 1 3; $1"'; exec "$@"' - "${@:2}"
}
