# Bundles with Docker's default spec, for the stress lane and the benchmark. Needs the harness.

# docker_spec [COMMAND...]: prints the spec, with the test image for a root and @ID@ for the id.
docker_spec() {
	local files=/run/runtier-test/docker/containers/any
	mkdir -p $files
	echo "nameserver 192.0.2.1" >$files/resolv.conf
	touch $files/{hostname,hosts}
	jq -c --arg root "$(busybox_rootfs)" --arg files $files '
		.root.path = $root | .process.args = $ARGS.positional | .linux.cgroupsPath = "/bundles/@ID@"
		| del(.process.oomScoreAdj)
		| (.mounts[] | select(.type == "bind")) |= (.source = $files + (.destination | ltrimstr("/etc")))
	' --args -- "$@" <"$RUNTIER_TOP/tests/fixtures/specs/docker-28/default.json"
}

# write_bundle DIR ID SPEC: SPEC is text, such as that of docker_spec.
write_bundle() {
	[[ -d $1 ]] || mkdir -p "$1"
	printf '%s\n' "${3//@ID@/$2}" >"$1/config.json"
}

# await_exit PID: a container's process is the child of our PID 1, so the shell cannot wait for it.
await_exit() {
	local deadline=$((SECONDS + 120))
	while [[ -e /proc/$1 ]]; do
		((SECONDS < deadline)) || fail "process $1 does not end" || return
		sleep 0.01
	done
}
