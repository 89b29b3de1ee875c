#!/usr/bin/env bats
# What Podman 5 does, and Podman 4 does not.
# shellcheck disable=SC2154 # launch sets $id

load lane

setup_file() { start_engine; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "it has netavark, aardvark-dns and runc 1.4 or later" {
	local runc
	assert_equal "$(engine info --format '{{.Host.NetworkBackend}}')" netavark
	engine network create --subnet 192.0.2.160/28 named
	launch standard --network named
	runc=$(jq -r .runtime.path /run/runtier/containers/*"$id"/record.json)
	dpkg --compare-versions "$("$runc" --version | sed -n 's/^runc version //p')" ge 1.4
	run once standard --network named "$IMAGE" nslookup -type=a it.dns.podman.
	assert_found "Address: $(engine inspect --format '{{.NetworkSettings.Networks.named.IPAddress}}' it)"
}

@test "a new volume that is id-mapped goes to the user as the container sees it" {
	run once standard --uidmap 0:100000:65536 --volume mapped:/data:idmap "$IMAGE" probe write /data
	assert_found /data=ok
}

@test "its stop signal and timeout reach the runtime" {
	launch standard --stop-signal USR1 --stop-timeout 3
	run jq -r '.annotations | ."org.systemd.property.KillSignal", ."org.systemd.property.TimeoutStopUSec"' \
		"$(engine inspect --format '{{.OCIConfigPath}}' it)"
	assert_found 10 "uint64 3000000"
}

@test "a pod with a user namespace needs the host's /sys to be allowed" {
	engine --runtime runtier pod create --name refused --uidmap 0:100000:65536
	run engine run --rm --pod refused --runtime runtier "$IMAGE" probe
	assert_refused host-path
	tier_policy standard '{"allow": {"host_paths": ["/sys:ro"]}}'
	engine --runtime runtier pod create --name allowed --uidmap 0:100000:65536
	run engine run --rm --pod allowed --runtime runtier "$IMAGE" probe
	assert_unprivileged
}
