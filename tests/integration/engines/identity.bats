#!/usr/bin/env bats
# Ways round a guard that take a bundle of one's own.
# shellcheck disable=SC2016,SC2030,SC2031,SC2153 # scripts for another shell; bats sets the variables

load bundle

setup() {
	start_afresh
	make_bundle probe pause
	cp "$SPEC" "$SPEC.clean"
}

teardown() { delete_container; }

# each_runtime FUNCTION
each_runtime() {
	for RUNTIME in runc crun runsc; do
		echo "under $RUNTIME"
		tier_policy standard "{\"runtime\": \"$RUNTIME\"}"
		cp "$SPEC.clean" "$SPEC"
		"$1"
		delete_container
	done
}

run_bundle() { run at standard run --bundle "$BUNDLE" "$ID"; }

exec_before_start() {
	create standard
	run at standard exec "$ID" echo the command ran
	assert_refused record
	refute_contains "the command ran"
	at standard start "$ID"
	run at standard exec "$ID" probe
	assert_unprivileged
}

@test "nothing is exec'd in a container before it has been started" { each_runtime exec_before_start; }

# Both are created while the namespace is empty or seems so, as in a race.
@test "egress rules are not replaced while their owner lives, and go with it" {
	local rules=(ip netns exec shared nft list ruleset) before
	ip netns add shared
	ip netns add spare
	edit_spec '(.linux.namespaces[] | select(.type == "network")).path = "/run/netns/shared"'
	cp "$SPEC" "$SPEC.shared"
	create_and_start untrusted
	before=$("${rules[@]}")

	policy "{\"runtimes\": {\"runc\": {\"path\": \"$(fake_program runc <<-SCRIPT
		#!/bin/bash
		[[ " \$* " != *" create "* ]] || mount --bind /run/netns/shared /run/netns/spare
		exec $(command -v runc) "\$@"
	SCRIPT
	)\"}}}"
	jq '(.linux.namespaces[] | select(.type == "network")).path = "/run/netns/spare"
		| .linux.cgroupsPath = "/second"' "$SPEC.shared" >"$SPEC"
	ID=second create standard
	run at standard start second
	ID=second delete_container
	assert_refused foreign-namespace
	assert_equal "$("${rules[@]}")" "$before"

	delete_container
	assert_equal "$("${rules[@]}")" ""
	ip -all netns delete
}

# hook_is_refused PATH [JSON]
hook_is_refused() {
	edit_spec --arg path "$1" --argjson more "${2:-"{}"}" \
		'.hooks.prestart = [{$path, args: ["libnetwork-setkey"]} + $more]'
	run create standard
	assert_refused hook
}

@test "a hook passes as Docker's only if it is a daemon's own program" {
	local dir=/run/runtier-test/hook
	install -D "$PROBE" $dir/dockerd
	ln -s $dir/dockerd $dir/link
	hook_is_refused /proc/..$dir/link
	hook_is_refused /proc/self/root$dir/link

	# Another user's, a container's, and one that is real but is told to load a library.
	setpriv --reuid 1000 $dir/dockerd pause 3>&- &
	wait_until 10 pgrep --uid 1000 --exact dockerd
	hook_is_refused /proc/$!/exe
	kill -KILL $!
	unshare --pid --kill-child $dir/dockerd pause 3>&- &
	wait_until 10 pgrep --parent $! --exact dockerd
	hook_is_refused "/proc/$(pgrep --parent $!)/exe"
	kill -KILL $!
	$dir/dockerd pause 3>&- &
	wait_until 10 test /proc/$!/exe -ef $dir/dockerd
	hook_is_refused /proc/$!/exe '{"env": ["LD_PRELOAD=/tmp/x"]}'
	edit_spec 'del(.hooks.prestart[0].env)'
	run "$RUNTIERCTL" explain "$BUNDLE"
	kill -KILL $!
	assert_success
}

@test "a root filesystem is judged like a bind" {
	local root dir=$BATS_TEST_TMPDIR
	private_tmpfs /var/lib/kubelet "$dir/layers"
	mkdir -p /var/lib/kubelet/pods /var/log/private /run/secrets "$dir"/{alias,merged,layers/empty}
	ln -s /var/log/private "$dir/link"
	mount --bind /var/log/private "$dir/alias"
	mount -t overlay -o "lowerdir=/var/log/private:$dir/layers/empty" overlay "$dir/merged"
	for root in /var/lib/kubelet{,/pods} /root /home /usr/lib /run/secrets "$dir"/{link,alias,merged}; do
		edit_spec ".root.path = \"$root\""
		run "$RUNTIERCTL" explain "$BUNDLE"
		assert_status 1
		assert_contains "[host-path] the container's root"
	done
	run create standard
	assert_refused host-path
	umount /var/lib/kubelet "$dir"/{alias,merged,layers}
}

swap_root() {
	local path root=$BATS_TEST_TMPDIR/parent
	mkdir -p "$root" /var/log/private
	cp -aT "$BUNDLE/rootfs" "$root/rootfs"
	cp -aT "$BUNDLE/rootfs" /var/log/private/rootfs
	echo harmless >"$root/rootfs/file"
	echo secret >/var/log/private/rootfs/file
	edit_spec ".root.path = \"$root/rootfs\" | .process.args = [\"cat\", \"/file\"]"
	path=$(fake_program "$RUNTIME" <<-SCRIPT
		#!/bin/bash
		[[ " \$* " != *" run "* ]] || { mv $root $root.real && ln -s /var/log/private $root; }
		exec $(command -v "$RUNTIME") "\$@"
	SCRIPT
	)
	policy "{\"runtimes\": {\"$RUNTIME\": {\"path\": \"$path\"}}, \"tiers\": {\"standard\": {\"runtime\": \"$RUNTIME\"}}}"
	run_bundle
	rm -r "$root" "$root.real"
	assert_equal "$output" harmless
}

@test "a root filesystem that is swapped after the check does not get through" { each_runtime swap_root; }

@test "an id-mapped mount is refused outside a user namespace" {
	local map='[{containerID: 0, hostID: 65534, size: 1}]' change
	mkdir "$BATS_TEST_TMPDIR/data"
	for change in ".options += [\"idmap\"] | .uidMappings = $map | .gidMappings = $map" \
		".uidMappings = $map" '.options += ["idmap=uids=0-65534-1"]' '.options += ["ridmap"]'; do
		cp "$SPEC.clean" "$SPEC"
		add_bind "$BATS_TEST_TMPDIR/data" /data
		edit_spec ".mounts[-1] |= ($change)"
		run create standard
		assert_refused mount-type
	done
}

read_only_throughout() {
	tier_policy standard "{\"runtime\": \"$RUNTIME\", \"allow\": {\"host_paths\": [\"/var/log/shown:ro\"]}}"
	add_bind /var/log/shown /shown
	edit_spec '.mounts[-1].options += ["ro"] | .process.args = ["probe", "write", "/shown", "/shown/below"]'
	run_bundle
	assert_contains /shown=EROFS /shown/below=EROFS
}

@test "a bind that is allowed read-only is so in the mounts beneath it too" {
	private_tmpfs /var/log/shown/below
	chmod 777 /var/log/shown{,/below}
	each_runtime read_only_throughout
	umount /var/log/shown/below
}

@test "a policy is refused if anyone else could replace a folder or link on the way to it" {
	local dir=$BATS_TEST_TMPDIR path
	mkdir -p "$dir"/{open,sticky,theirs}/safe "$dir/safe"
	for path in "$dir"/{open,sticky,theirs,.}/safe; do echo '{}' >"$path/policy.json"; done
	chmod 777 "$dir/open"
	chmod 1777 "$dir/sticky"
	ln -s ../open/safe/policy.json "$dir/safe/into-open.json"
	ln -s ../safe "$dir/open/out"
	ln -s ../safe "$dir/sticky/their-link"
	ln -s policy.json "$dir/safe/own-link.json"
	edit_spec '.process.args = ["true"]'
	chown -h 1000 "$dir/theirs" "$dir/sticky/their-link"
	for path in {open/safe,theirs/safe,open/out,sticky/their-link}/policy.json safe/into-open.json; do
		run at standard --policy "$dir/$path" run --bundle "$BUNDLE" "$ID"
		assert_refused bad-policy
	done
	"$RUNTIERCTL" check "$dir/sticky/safe/policy.json"
	"$RUNTIERCTL" check "$dir/safe/own-link.json"
	"$RUNTIERCTL" check /dev/stdin <"$dir/safe/policy.json"
}

@test "an absent policy is not taken for none where anyone could have removed it" {
	remove_policy
	chmod 777 "${POLICY%/*}"
	run create standard
	chmod 755 "${POLICY%/*}"
	assert_refused bad-policy
}

@test "create waits for its own move between cgroups, which could undo a later one" {
	local trace=$BATS_TEST_TMPDIR/trace own
	own=$(sed -n 's/^[0-9]*:pids://p' /proc/self/cgroup)
	[[ $own ]] && own=/pids$own || own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	mock_runtime
	strace --follow-forks --output "$trace" --trace-path "/sys/fs/cgroup${own%/}/cgroup.procs" \
		--trace write --inject write:delay_enter=1s "$RUNTIER" --root "$ROOT" create -b "$BUNDLE" "$ID"
	grep -E 'write.* = 1 ' "$trace"
}
