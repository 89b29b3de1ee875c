# The PID limit on cgroup v2, under both cgroup drivers.

load lane

setup_file() {
	need_node
	on_node systemctl start containerd
}

setup() { node_policy '{}'; }

@test "the node has cgroup v2 alone, and systemd as PID 1" {
	run on_node findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET,FSTYPE
	assert_equal "$output" "/sys/fs/cgroup cgroup2"
	run on_node cat /proc/1/comm
	assert_found systemd
}

@test "cgroupfs driver: a standard container stops at 512 processes" {
	run on_node ctr_run cgroupfs forks -- probe forks 600
	assert_found forks=511 error=EAGAIN
}

@test "systemd driver: a standard container stops at 512 processes, after an update and a reload too" {
	on_node start_docker
	on_node docker run --detach --name limited --network none --runtime runtier "$IMAGE" probe pause
	run on_node container_cgroup limited
	assert_contains /system.slice/docker- .scope

	on_node docker update --pids-limit -1 limited
	on_node systemctl daemon-reload
	run on_node docker exec limited probe forks 600
	assert_found forks=510 error=EAGAIN
	on_node docker rm --force limited
}

lost_limit_is_refused() {
	node_policy '{"runtimes": {"runc": {"path": "/lane/guest/careless-runc"}}}'
	run on_node ctr_run "$1" "lost-$1" -- echo "the workload ran"
	assert_refused cgroup
	refute_contains "the workload ran"
}

@test "cgroupfs driver: a container whose cgroup lost the limit does not start" {
	lost_limit_is_refused cgroupfs
}

@test "systemd driver: a container whose cgroup lost the limit does not start" {
	lost_limit_is_refused systemd
}

# gvisor.bats has the systemd driver. Emulated, each of gVisor's forks is slow, so the limit is low.
@test "cgroupfs driver: under gVisor a fork loop gets EAGAIN, and the sandbox survives" {
	node_policy '{"tiers": {"untrusted": {"pids": 16}}}'
	run on_node ctr_run cgroupfs gvisor --annotation runtier.tier=untrusted -- probe forks 40
	assert_found forks=15 error=EAGAIN
}

@test "scripts/isolate caps its tasks on cgroup v2, and leaves no cgroup behind" {
	run on_node /scripts/isolate grep -ho -e '^6000$' -e pids /sys/fs/cgroup/{pids.max,cgroup.subtree_control}
	assert_found 6000 pids
	run on_node ls /sys/fs/cgroup
	assert_found system.slice
	refute_contains runtier-test
}
