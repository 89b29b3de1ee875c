#!/usr/bin/env bats
# Specs and policies that must be refused by name, before any runtime is called.

load bundle

setup() {
	start_afresh
	make_bundle
	mock_runtime
}

teardown() { delete_container; }

# append_member TEXT: adds TEXT, as it is, to the end of the spec's outermost object.
append_member() {
	local text
	text=$(<"$SPEC")
	printf '%s, %s}' "${text%\}}" "$1" >"$SPEC"
}

# refuses_edit RULE JQ_FILTER TEXT: the edited spec is refused, with TEXT in the message.
refuses_edit() {
	cp "$SPEC" "$SPEC.clean"
	edit_spec "$2"
	assert_bundle_refused "$1"
	assert_contains "$3"
	mv "$SPEC.clean" "$SPEC"
}

@test "malformed JSON is refused with its line" {
	local text
	for text in $'{\n"process": }' $'{\n"a": 1} trailing' $'{\n/* comment */}' $'{\n"a": "\xc0\xaf"}'; do
		printf %s "$text" >"$SPEC"
		assert_bundle_refused bad-spec
		[[ $output == *"line 2"* || $output == *":2:"* ]] || fail "$output"
	done
}

@test "an empty, absent or non-object spec is refused" {
	local text
	for text in '' '[]' null; do
		printf %s "$text" >"$SPEC"
		assert_bundle_refused bad-spec
	done
	rm "$SPEC"
	run create standard
	assert_refused bad-spec
	refute_contains "no such file or directory"
}

@test "a spec that is a pipe is refused, not waited for" {
	rm "$SPEC"
	mkfifo "$SPEC"
	run create standard
	assert_refused bad-spec
}

@test "a wrong type is refused with its path" {
	refuses_edit bad-spec '.process.user.uid = "0"' process.user.uid
	refuses_edit bad-spec '.process.user.uid = 4294967296' process.user.uid
	refuses_edit bad-spec '.process.capabilities.bounding = "CAP_KILL"' process.capabilities.bounding
	refuses_edit bad-spec '.linux.resources.pids.limit = 1.5' linux.resources.pids.limit
	refuses_edit bad-spec '.mounts[1].destination = 7' destination
	refuses_edit bad-spec '.annotations["runtier.tier"] = true' runtier.tier
}

@test "a second key that Go would merge with the first is refused" {
	local key
	cp "$SPEC" "$SPEC.clean"
	for key in process Process proceſs 'proce\u0073s'; do
		cp "$SPEC.clean" "$SPEC"
		append_member "\"$key\": {\"user\": {\"uid\": 0}}"
		assert_bundle_refused bad-spec
		assert_contains roce
	done
}

@test "a key that only Go would recognise is refused" {
	refuses_edit bad-spec '.Hooks = {prestart: [{path: "/bin/true"}]}' Hooks
	refuses_edit bad-spec '.mounts += [{destination: "/x", type: "bind", Source: "/var/log"}]' Source
}

@test "a NUL inside a path is refused" {
	refuses_edit bad-spec '.mounts += [{destination: "/x", type: "bind", source: "/var/log\u0000/x"}]' source
}

@test "a spec past the limits is refused at once, with the limit" {
	cp "$SPEC" "$SPEC.clean"
	append_member "\"deep\": $(head -c 1000000 /dev/zero | tr '\0' '[')"
	assert_bundle_refused bad-spec
	assert_contains 64
	truncate --size 1T "$SPEC"
	run create standard
	assert_refused bad-spec
	assert_contains $((8 << 20))
}

@test "a large spec, nulls, unknown keys and 64-bit numbers come through" {
	edit_spec '.annotations.large = "x" * 4200000 | .hooks = null | .process.user.additionalGids = null'
	append_member '"future": {"z": 18446744073709551615, "a": 1.10}'
	create trusted
	assert_equal "$(jq '.annotations.large | length' "$SPEC")" 4200000
	tr -d ' \n\t' <"$SPEC" | grep -qF '"future":{"z":18446744073709551615,"a":1.10}'
}

@test "the side doors of a spec are refused" {
	refuses_edit spec-key '.process.superpower = true' process.superpower
	refuses_edit spec-key '.linux.netDevices = {eth9: {}}' linux.netDevices
	refuses_edit spec-key '.linux.resources.unified["cgroup.procs"] = "1"' cgroup.procs
	refuses_edit spec-key '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", listenerPath: "/x"}' listenerPath
	refuses_edit mount-type '.mounts += [{destination: "/x", type: "debugfs", source: "none"}]' debugfs
	refuses_edit mount-type '.mounts += [{destination: "/x", type: "proc", source: "proc"}]' proc
	refuses_edit sysctl '.linux.sysctl["vm.swappiness"] = "60"' vm.swappiness
	refuses_edit hook '.hooks.poststop = [{path: "/bin/true"}]' /bin/true
	refuses_edit hook '.hooks.prestart = [{path: "/bin/true", args: ["libnetwork-setkey"]}]' /bin/true
}

@test "a runtime that is runtier itself is refused: by name, by link or as a copy" {
	local path
	ln -s "$RUNTIER" "$BUNDLE/link"
	for path in "$RUNTIER-trusted" "$BUNDLE/link" "$(fake_program copy <"$RUNTIER")"; do
		policy "{\"runtimes\": {\"runc\": {\"path\": \"$path\"}}}"
		run create trusted
		assert_refused runtime
	done
}

@test "a runtime on PATH is not used" {
	remove_policy
	PATH=/run/runtier-test/bin:$PATH run at trusted run --bundle "$BUNDLE" "$ID"
	assert_found uid=0
	assert_not_called
}

@test "a policy with a BOM, CRLF and comments reads like a clean one" {
	printf '\xef\xbb\xbf// ours\r\n{ /* low */ "tiers": {\r\n"standard": {"uid": 99}}}\r\n' | write_policy
	run at standard run --bundle "$BUNDLE" "$ID"
	assert_unprivileged 99
}

@test "a policy's errors give the line, and the nearest valid key" {
	write_policy $'{\n"tiers": {"standard": {\n"pid": 5}}}'
	assert_bundle_refused bad-policy
	assert_contains "$POLICY" pids
	[[ $output == *"line 3"* || $output == *":3:"* ]] || fail "$output"
}

@test "a policy's bad values are refused by name" {
	local value
	for value in '"pids": -1' '"memory": "lots"' '"capabilities": ["CAP_FLY"]' '"runtime": "kata"' \
		'"egress": {"allow": ["192.0.2.0/33"]}' '"egress": {"mode": "some"}'; do
		tier_policy standard "{$value}"
		assert_bundle_refused bad-policy
		assert_contains "$(cut -d'"' -f2 <<<"$value")"
	done
}

@test "a policy that others can write, or that is named and absent, is fatal" {
	chmod o+w "$POLICY"
	assert_bundle_refused bad-policy
	chmod o-w "$POLICY"
	chown 1000 "$POLICY"
	assert_bundle_refused bad-policy
	run at trusted --policy "$BUNDLE/absent.json" create --bundle "$BUNDLE" "$ID"
	assert_refused bad-policy
}
