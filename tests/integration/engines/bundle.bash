# For tests that call runtier as an engine would, with a bundle of their own.

# shellcheck source=tests/integration/engines/lane.bash
source "${BASH_SOURCE[0]%/*}/lane.bash"

# make_bundle [COMMAND...]: runc's example spec, set to run COMMAND as root on a writable root.
make_bundle() {
	BUNDLE=$BATS_TEST_TMPDIR/bundle SPEC=$BATS_TEST_TMPDIR/bundle/config.json
	ROOT=/run/runtier-test/root ID=test-$BATS_SUITE_TEST_NUMBER
	mkdir -p "$BUNDLE"
	cp -a "$(busybox_rootfs)" "$BUNDLE/rootfs"
	runc spec --bundle "$BUNDLE"
	# shellcheck disable=SC2016 # jq's variables
	edit_spec --arg id "$ID" '.process += {terminal: false, noNewPrivileges: false, args: $ARGS.positional}
		| .root.readonly = false | .linux.cgroupsPath = "/\($id)"' --args -- "${@:-probe}"
}

# edit_spec JQ_ARG...
edit_spec() { jq "$@" <"$SPEC" >"$SPEC.new" && mv "$SPEC.new" "$SPEC"; }

# add_bind SOURCE DESTINATION
add_bind() {
	edit_spec ".mounts += [{type: \"bind\", source: \"$1\", destination: \"$2\", options: [\"rbind\"]}]"
}

# at TIER ARG...: runtier, under that tier's name.
at() { timeout --kill-after 5 90 "$RUNTIER-$1" --root "$ROOT" "${@:2}"; }

# create TIER [FLAG...]: the container keeps create's output, so that goes to $BUNDLE/output.
create() {
	at "$1" create --bundle "$BUNDLE" "${@:2}" "$ID" </dev/null >"$BUNDLE/output" 2>&1 3>&- && return
	cat "$BUNDLE/output"
	return 1
}

create_and_start() { create "$1" && at "$1" start "$ID"; }

has_status() { [[ $("$RUNTIER" --root "$ROOT" state "$ID" | jq -r .status) == "$1" ]]; }

delete_container() { "$RUNTIER" --root "$ROOT" delete --force "$ID"; }

# mock_runtime: makes the policy's runc a program that only records its calls, in $MOCK.
mock_runtime() {
	export MOCK=$BATS_TEST_TMPDIR/mock
	mkdir "$MOCK"
	policy "{\"runtimes\": {\"runc\": {\"path\": \"$(fake_program runc <"$BATS_TEST_DIRNAME/mock-runtime")\"}}}"
}

# assert_called WORD...: the mock's last call had exactly these arguments.
assert_called() { assert_equal "$(tail -n 1 "$MOCK/calls")" "${*@Q}"; }

assert_not_called() { [[ ! -s $MOCK/calls ]] || fail "the runtime was called:" "$(<"$MOCK/calls")"; }

# assert_bundle_refused RULE...: create at tier standard is refused, and nothing else happens.
assert_bundle_refused() {
	local before
	before=$(cksum <"$SPEC")
	run create standard
	assert_refused "$@" && assert_not_called && assert_equal "$(cksum <"$SPEC")" "$before"
}
