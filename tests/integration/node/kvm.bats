# The microvm runtime on real KVM, nested in the node, from create through exec to delete.

load lane

setup_file() {
	need_node
	on_node start_kvm
	on_node start_docker
	node_policy '{
		"runtimes": {"microvm": {"boot_timeout": 300}},
		"tiers": {"untrusted": {"runtime": "microvm", "egress": {"allow": ["203.0.113.10:9000"]}}}
	}'
	on_node runtierctl configure microvm
	on_node docker run --detach --name nested --runtime runtier --annotation runtier.tier=untrusted \
		--memory 256m "$IMAGE" probe pause
}

@test "the container's processor is KVM's, and the audit log does not call it emulated" {
	run on_node kvm_processors
	assert_found anon_inode:kvm-vcpu:0
	run on_node jq -r 'select(.runtime == "microvm").accelerator' /var/log/runtier/audit.jsonl
	assert_success
	refute_contains emulated
	((${#lines[@]} > 0))
}

@test "an exec runs on a kernel of its own, inside the tier" {
	local node_boot
	node_boot=$(on_node cat /proc/sys/kernel/random/boot_id)
	run on_node docker exec nested sh -c "probe report
		reach 3000 tcp/203.0.113.20/9000; reach 60000 tcp/203.0.113.10/9000"
	assert_unprivileged
	assert_found gvisor=no seccomp=2 root_writable=no
	assert_reached tcp/203.0.113.10/9000
	assert_blocked tcp/203.0.113.20/9000
	[[ $(finding boot_id) == ?*-* && $(finding boot_id) != "$node_boot" ]]
}

@test "deleting the container leaves no process, cgroup or record" {
	local id
	id=$(on_node docker inspect --format '{{.Id}}' nested)
	on_node docker rm --force nested
	run on_node pgrep --list-name 'qemu|virtiofsd|runtier'
	assert_status 1
	run on_node find /run/runtier /sys/fs/cgroup -name "*$id*"
	assert_success
	assert_equal "$output" ""
}
