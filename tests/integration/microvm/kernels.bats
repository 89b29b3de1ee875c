#!/usr/bin/env bats
# Guest kernels that are packaged in other ways. Each is Debian 12's, which cannot decompress a
# module, with its files rearranged.

load ../lib/harness
load microvm

setup_file() {
	use_microvm
	ip netns add vm
	ip -n vm link add eth0 up type veth peer name peer
	ip -n vm address add 192.0.2.2/24 dev eth0
}

teardown_file() { ip netns delete vm; }

# A copy of the kernel in $ROOT, with few modules, so that depmod is quick.
setup() {
	ROOT=$BATS_TEST_TMPDIR/root
	MODULES=$ROOT/lib/modules/$(guest_release)
	CONFIG=$ROOT/boot/config-$(guest_release)
	mkdir "$ROOT"
	(cd "$RUNTIER_CACHE/node/kernel" && cp -r --parents -t "$ROOT" boot lib/modules/*/modules.* \
		lib/modules/*/kernel/{drivers/{virtio,{char,net}/virtio_*,net/net_failover.ko},net/core,fs/{fuse,overlayfs}})
	microvm_policy '{"runtimes": {"microvm": {"kernel": "'"$ROOT/boot/vmlinuz-$(guest_release)"'"}}}'
}

module() { find "$MODULES" -name "$1.ko"; }
index_modules() { depmod -b "$ROOT" "$(guest_release)" 2>/dev/null; }

assert_boots_with_a_network() {
	local bundle=$BATS_TEST_TMPDIR/bundle
	"$RUNTIERCTL" configure microvm
	make_bundle "$bundle" sh -c 'uname -r; ip -4 address show eth0'
	edit_spec "$bundle" '(.linux.namespaces[] | select(.type == "network")).path = "/run/netns/vm"'
	run timeout 200 "$RUNTIER" --tier untrusted run --bundle "$bundle" vm
	assert_found "$(guest_release)"
	assert_contains "inet 192.0.2.2/"
}

# As where virtio_net is built in, the driver is there before the guest asks for its network.
@test "a kernel that needs no further module for the network boots" {
	index_modules
	echo "softdep overlay pre: virtio_net" >>"$MODULES/modules.softdep"
	assert_boots_with_a_network
	run cpio --quiet --list <"$BOOT_DIR/initramfs"
	refute_contains network-modules
}

@test "a kernel whose modules are compressed, and are under /usr, boots" {
	xz "$(module virtiofs)" "$(module virtio_net)"
	zstd --quiet --rm "$(module overlay)" "$(module virtio_mmio)"
	index_modules
	mkdir "$ROOT/usr"
	mv "$ROOT/lib" "$ROOT/usr"
	assert_boots_with_a_network
}

@test "a damaged module is named, and the boot files stay as they were" {
	local overlay before
	overlay=$(module overlay)
	xz "$overlay"
	index_modules
	truncate --size 100 "$overlay.xz"
	before=$(cksum "$BOOT_DIR"/*)
	run "$RUNTIERCTL" configure microvm
	assert_failure
	assert_contains "cannot decompress" overlay.ko.xz
	assert_equal "$(cksum "$BOOT_DIR"/*)" "$before"
}

@test "all that a kernel lacks is named" {
	index_modules
	sed -i -E 's/^(CONFIG_(VIRTIO_FS|CGROUP_PIDS))=.*/# \1 is not set/' "$CONFIG"
	run "$RUNTIERCTL" configure microvm
	assert_failure
	assert_contains "lacks CONFIG_CGROUP_PIDS, CONFIG_VIRTIO_FS" runtimes.microvm.kernel
}

@test "so is a missing module of a kernel that has no configuration beside it" {
	rm "$CONFIG" "$(module virtiofs)"
	index_modules
	run "$RUNTIERCTL" configure microvm
	assert_failure
	assert_contains "module virtiofs" "$(guest_release)"
}

@test "a kernel with everything built in needs no folder of modules" {
	sed -i 's/=m$/=y/' "$CONFIG"
	rm -r "${ROOT:?}/lib"
	"$RUNTIERCTL" configure microvm
	run cpio --quiet --list <"$BOOT_DIR/initramfs"
	assert_found init crun
	refute_contains .ko
}
