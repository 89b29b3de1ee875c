#!/usr/bin/env bats
# krun's refusals, against a real crun that lacks libkrun. Its command line has a unit test.

load ../lib/harness
load microvm

UNENFORCED='["no_new_privs", "capabilities", "pids", "non_root", "seccomp"]'

setup() {
	BUNDLE=$BATS_TEST_TMPDIR/bundle
	ln -s "$(command -v crun)" "$BATS_TEST_TMPDIR/krun"
	krun_policy "$UNENFORCED"
	make_bundle "$BUNDLE" echo it ran
}

teardown() { refute_contains "it ran"; }

krun_policy() {
	write_policy '{"tiers": {"untrusted": {"runtime": "krun"}},
		"runtimes": {"krun": {"path": "'"$BATS_TEST_TMPDIR"'/krun", "waive": '"$1"'}}}'
}

run_container() { "$RUNTIER" --tier untrusted "$@" run --bundle "$BUNDLE" vm; }

@test "krun: a crun without libkrun is refused, whatever it is called" {
	run run_container
	assert_refused runtime
	assert_contains "lacks +LIBKRUN"
	refute_contains "[unenforced]"
}

@test "krun: each control that does not reach the guest has to be waived" {
	krun_policy '["no_new_privs", "capabilities", "seccomp"]'
	run run_container
	assert_refused unenforced
	assert_contains "on the workload: pids, non_root;"
}

@test "krun: a missing /dev/kvm is refused" {
	run with_dev : "$RUNTIER" --tier untrusted run --bundle "$BUNDLE" vm
	assert_refused runtime
	assert_contains "/dev/kvm is missing"
}

@test "krun: a pod's sandbox is refused" {
	edit_spec "$BUNDLE" '.annotations["io.kubernetes.cri.container-type"] = "sandbox"'
	run run_container --root /run/runc/k8s.io
	assert_refused runtime
	assert_contains "sandbox as an ordinary container"
}

@test "krun: an image that would configure the VM is refused, even by a dangling link" {
	mkdir "$BUNDLE/rootfs"
	ln -s /nowhere "$BUNDLE/rootfs/.krun_vm.json"
	edit_spec "$BUNDLE" '.root.path = "rootfs"'
	run run_container
	assert_refused runtime
	assert_contains "/.krun_vm.json would configure"
}
