# Rootless Podman: the tier holds, or the refusal says what is missing.

load lane

WORKLOAD='probe report; probe write /tmp; probe syscall keyctl
	reach 3000 tcp/203.0.113.20/9000; reach 60000 tcp/203.0.113.10/9000; exec probe forks 600'

setup_file() {
	need_node
	on_node start_rootless_podman
}

# standard_holds RUNTIME UID [FLAG...]
standard_holds() {
	node_policy '{"tiers": {"standard": {"runtime": "'"$1"'", "egress": {"deny": ["203.0.113.20"]}}}}'
	run on_node rootless_run "${@:3}" "$IMAGE" sh -c "$WORKLOAD"
	assert_unprivileged "$2" "$2"
	assert_found root_writable=no /tmp=ok keyctl=ENOSYS forks=511 error=EAGAIN
	assert_reached tcp/203.0.113.10/9000
	assert_blocked tcp/203.0.113.20/9000
}

@test "the standard tier holds under runc, and the user gets an audit log" {
	standard_holds runc 65534
	run on_node jq -r 'select(.event == "create").tier' /run/user/1000/runtier/audit.jsonl
	assert_found standard
}

@test "the standard tier holds under crun, with --userns=keep-id" {
	standard_holds crun 1000 --userns keep-id
}

@test "service is root in the user's namespace, and its lifetime is kept" {
	node_policy '{"profiles": {"service": {"lifetime": "20s", "grant": {"engines": ["podman"]}}}}'
	run on_node rootless_run --network none --annotation runtier.profile=service "$IMAGE" \
		sh -c 'trap "echo ended=yes; exit 0" TERM; probe report; sleep 100 & wait'
	assert_found uid=0 root_writable=yes ended=yes
}

@test "a pod is confined, and capped through the user's systemd" {
	node_policy '{"tiers": {"standard": {"runtime": "crun", "pod_pids": 20, "egress": {"deny": ["203.0.113.20"]}}}}'
	run on_node rootless_run --pod new:capped "$IMAGE" sh -c "$WORKLOAD"
	assert_unprivileged
	assert_between "$(finding forks)" 1 18
	assert_reached tcp/203.0.113.10/9000
	assert_blocked tcp/203.0.113.20/9000
	on_node as_tester podman --runtime /opt/runtier/bin/runtier pod rm --force --time 0 capped
}

@test "the untrusted tier is refused, because gVisor needs root" {
	node_policy '{}'
	run on_node rootless_run --network none --annotation runtier.tier=untrusted "$IMAGE" echo "it ran"
	assert_refused runtime
	assert_contains root
	refute_contains "it ran"
}

limit_is_refused() {
	assert_refused cgroup
	assert_contains systemd pids
	refute_contains "it ran"
}

# Podman falls back to this manager under su, cron and the like, and crun then sets no limit.
@test "without systemd's cgroup manager, the refusal asks for a session with the pids controller" {
	node_policy '{"tiers": {"standard": {"runtime": "crun"}}}'
	run on_node rootless_run --network none --cgroup-manager cgroupfs "$IMAGE" echo "it ran"
	limit_is_refused
}

@test "without the pids controller, the refusal asks for it" {
	node_policy '{}'
	on_node withhold_pids_controller
	run on_node rootless_run --network none "$IMAGE" echo "it ran"
	limit_is_refused
}
