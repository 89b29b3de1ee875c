#!/usr/bin/env bats
# runtierctl explain.

load bundle

setup() {
	start_afresh
	make_bundle
}

explain() { "$RUNTIERCTL" explain "$@"; }

@test "it gives the tier and why, the runtime, and each change before and after" {
	edit_spec '.linux.resources.pids.limit = 9999'
	run explain "$BUNDLE"
	assert_success
	assert_contains standard default runc process.user.uid read-only-root
	[[ $output =~ linux.resources.pids.limit[^$'\n']*9999[^$'\n']*512 ]] || fail "$output"
}

@test "it exits 1 with every refusal" {
	edit_spec 'del(.linux.namespaces[] | select(.type == "pid"))'
	add_bind /var/log /host
	run -1 explain "$SPEC"
	assert_contains host-namespace host-path
	run -0 explain --tier trusted "$SPEC"
}

@test "it refuses in the words that create uses" {
	local reason
	add_bind /var/log /host
	reason=$(explain --json "$BUNDLE" | jq -r '.refusals[0].reason')
	run create standard
	[[ $reason == */var/log* ]]
	assert_contains "[host-path] $reason"
}

@test "it changes nothing" {
	snapshot() { find "$BUNDLE" /run/runtier /var/log -printf '%p %C@\n' 2>&1 | cat - /proc/mounts; }
	local before
	before=$(snapshot)
	explain --tier untrusted "$BUNDLE"
	assert_equal "$(snapshot)" "$before"
}

@test "--json names the tier and the runtime" {
	edit_spec '.annotations["runtier.tier"] = "untrusted"'
	assert_equal "$(explain --json "$BUNDLE" | jq -c '[.tier, .runtime]')" '["untrusted","runsc"]'
}

@test "--spec prints a spec that bare runc runs, hardened" {
	edit_spec '.process.args = ["sh", "-c", "probe; probe write /tmp; cat /var/tmp/shipped"]'
	explain --spec "$BUNDLE" >"$SPEC.hardened"
	mv "$SPEC.hardened" "$SPEC"
	run runc --root "$ROOT" run --bundle "$BUNDLE" "$ID"
	assert_unprivileged
	assert_found root_writable=no seccomp=2 /tmp=ok "from the image"
	assert_equal "$(explain --spec "$BUNDLE")" "$(<"$SPEC")"
}

@test "--spec prints no spec for a refused container" {
	add_bind /var/log /host
	run -1 --separate-stderr explain --spec "$BUNDLE"
	assert_equal "$output" ""
}

@test "a spec from another node is admitted, with what could not be checked" {
	edit_spec '.root.path = "/elsewhere/rootfs"'
	add_bind /elsewhere/project /work
	run -0 explain "$SPEC"
	assert_contains /elsewhere/project
}

@test "it shows the egress rules of the policy that it is given" {
	echo '{"tiers": {"standard": {"egress": {"deny": ["198.51.100.0/24:25"]}}}}' >"$BUNDLE/policy.json"
	run -0 explain --policy "$BUNDLE/policy.json" "$BUNDLE"
	assert_contains 198.51.100.0/24 169.254.0.0/16
}
