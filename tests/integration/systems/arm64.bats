#!/usr/bin/env bats
# The arm64 deb, cross-built on Debian 13, and its programs and the unit tests under qemu-user.
# That emulator runs no container and loads no filter, so the tests interpret the filter themselves.

load ../lib/harness
load ../lib/root

setup_file() {
	need "$RUNTIER_CACHE/debian13/arm64/usr/bin/qemu-aarch64"
	fresh_clone "$BATS_FILE_TMPDIR/source"
	boot_clean_root "$RUNTIER_CACHE/debian13/arm64" "$BATS_FILE_TMPDIR/source"
}

teardown_file() { stop_engines; }

# Criterion starts its own program again for each test, so the kernel has to know the emulator. From
# Linux 6.7 a user namespace has a binfmt_misc of its own; before that, it cannot mount one at all.
with_arm64_handler() {
	# shellcheck disable=SC2016 # the inner shell expands it
	clean unshare --map-root-user --mount sh -ec 'mount -t binfmt_misc own /media
		cat /usr/share/qemu/binfmt.d/qemu-aarch64.conf >/media/register; exec "$@"' - "$@"
}

@test "arm64: the deb cross-builds with no warning, and holds only arm64 programs" {
	clean_build 'autoreconf --install; ./configure --quiet --host=aarch64-linux-gnu CFLAGS=-O0
		DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym" DEB_CFLAGS_APPEND=-Werror make deb'
	run clean ls /mnt/packages
	[[ $output == runtier_*_arm64.deb && ${#lines[@]} == 1 ]]
	clean dpkg-deb --extract "/mnt/packages/$output" /opt
	run clean find /opt/usr/bin /opt/usr/libexec -type f -exec readelf --file-header {} +
	assert_equal "$(sed -n 's/ *Machine: *//p' <<<"$output" | sort -u)" AArch64
	refute_contains runtier-vmm runtier-guest
}

@test "arm64: the package's runtierctl narrows a filter to that architecture" {
	clean sh -c 'mkdir /srv/bundle; sed "s/SCMP_ARCH_X86_64/SCMP_ARCH_AARCH64/; s/SCMP_ARCH_X86/SCMP_ARCH_ARM/" \
		/mnt/tests/fixtures/specs/docker-28/default.json >/srv/bundle/config.json'
	run --separate-stderr clean qemu-aarch64 /opt/usr/bin/runtierctl explain --json /srv/bundle/config.json
	assert_equal "$(jq -c '.changes[] | select(.rule == "seccomp") | .after.architectures' <<<"$output")" \
		'["SCMP_ARCH_AARCH64"]'
}

@test "arm64: the unit tests pass, those of the compiled filter among them" {
	with_arm64_handler true || cannot_run "this kernel gives a namespace no binfmt_misc of its own"
	clean_build "make -j$(nproc) tests/unit/run"
	# That one loads a filter.
	run with_arm64_handler /mnt/tests/unit/run --tap=- --filter '!(properties/the_rules_do_no_io)'
	assert_success
	assert_contains "ok - seccomp::the_filter_holds_the_kernels_own_numbers" "ok - seccomp::programs_of_32_bits"
	refute_contains "not ok"
}
