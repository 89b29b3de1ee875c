# The image takes a minute to load, so one Docker serves the whole lane. Each test calls need_image.

setup_suite() {
	# shellcheck source=tests/integration/lib/harness.bash
	source "${BASH_SOURCE[0]%/*}/../lib/harness.bash"
	# shellcheck source=tests/integration/compatibility/rows.bash
	source "${BASH_SOURCE[0]%/*}/rows.bash"
	is_prepared || return 0
	# Where Docker keeps its images decides what becomes of an image mount.
	private_tmpfs /var/lib
	start_docker 28 '{"data-root": "/var/lib/docker"}'
	build_image >"$ENGINE_DIR/build.log" 2>&1 || fail "$(tail -n 20 "$ENGINE_DIR/build.log")"
}

teardown_suite() { stop_engines; }
