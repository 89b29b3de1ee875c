# AppArmor profiles pass through runtier to the workload.

load lane

setup_file() {
	need_node
	node_policy '{}'
	on_node start_docker
	on_node apparmor_parser --skip-cache /etc/apparmor.d/runtier-test
	CONTAINER=$(on_node docker run --detach --network none --runtime runtier \
		--security-opt apparmor=runtier-test "$IMAGE" probe pause)
	export CONTAINER
}

teardown_file() { [[ -z ${CONTAINER-} ]] || on_node docker rm --force "$CONTAINER"; }

@test "the container's profile confines its first process and an exec" {
	run on_node docker exec "$CONTAINER" grep . /proc/{1,self}/attr/current /etc/{passwd,group}
	assert_contains /proc/{1,self}/attr/current:"runtier-test (enforce)"
	assert_contains root:x:0:0: "/etc/group: Permission denied"
}

@test "an exec that asks for no profile keeps the container's" {
	run on_node runtier --root /var/run/docker/runtime-runc/moby exec --apparmor unconfined \
		"$CONTAINER" cat /proc/self/attr/current
	assert_found "runtier-test (enforce)"
}
