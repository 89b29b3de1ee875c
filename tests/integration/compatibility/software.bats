#!/usr/bin/env bats
# Debian's own python, node, git, nginx, redis and postgres under Docker: what works at each tier,
# what breaks, and that the fix works. docs/compatibility.md reports these runs.

load ../lib/harness

SOFTWARE=localhost/runtier-software:test
CONFINED=(standard untrusted)
PASSTHROUGH='"runtimes": {"runsc": {"network": "passthrough"}}'
PG_BIN=/usr/lib/postgresql/15/bin

setup_file() {
	need runsc
	[[ -f $RUNTIER_CACHE/software/.recipe ]] || cannot_run "the image is missing"
	start_docker 28
	docker import "$RUNTIER_CACHE/software/rootfs.tar" $SOFTWARE
}

teardown_file() { stop_engines; }

setup() { write_policy "{$PASSTHROUGH}"; }

teardown() { remove_containers; }

# at TIER [DOCKER_FLAG...] SCRIPT
at() {
	echo "at $1: ${*:2}"
	run timeout 120 docker run --rm --runtime "runtier-$1" "${@:2:$#-2}" $SOFTWARE bash -ec "${*: -1}"
}

# serves TIER [DOCKER_FLAG...] SERVER CLIENT: starts one, and retries the other beside it.
serves() {
	local id
	echo "at $1: ${*:2}"
	id=$(docker run --detach --runtime "runtier-$1" "${@:2:$#-3}" $SOFTWARE bash -ec "${*: -2:1}")
	wait_until 90 docker exec "$id" bash -ec "${*: -1}" || fail "$(docker logs "$id" 2>&1)" || return
	docker rm --force "$id"
}

@test "python: threads, processes and pip install --user work at every tier" {
	for tier in trusted "${CONFINED[@]}"; do
		at "$tier" --volume "$BATS_TEST_DIRNAME/workload.py:/workload.py:ro" 'python3 /workload.py'
		assert_found threads=ok pool=ok pip=ok
	done
}

@test "node: workers, child processes, sockets and os.userInfo work at every tier" {
	for tier in trusted "${CONFINED[@]}"; do
		at "$tier" --volume "$BATS_TEST_DIRNAME/workload.js:/workload.js:ro" 'node /workload.js'
		assert_found worker=ok child=ok http=ok home=ok
	done
}

@test "git: a global setting, a commit and a clone work at every tier" {
	for tier in trusted "${CONFINED[@]}"; do
		at "$tier" 'git config --global user.name test; git config --global user.email test@example.org
			git init -q /tmp/a; git -C /tmp/a commit -q --allow-empty -m first
			git clone -q /tmp/a ~/b; git -C ~/b log --format=%s'
		assert_found first
	done
}

@test "git: another user's checkout is refused, until the container runs as its owner" {
	local project=$BATS_TEST_TMPDIR/project
	install -d -o 1000 -g 1000 "$project"
	at trusted --user 1000:1000 --volume "$project:/work" 'git init -q /work'
	for tier in "${CONFINED[@]}"; do
		at "$tier" --volume "$project:/work" 'git -C /work status'
		assert_contains "dubious ownership"
		at "$tier" --user 1000:1000 --volume "$project:/work" 'cd /work; date >file; git add file'
		assert_success
	done
}

@test "nginx: it needs its two folders writable, and then serves port 80" {
	local server='nginx -g "daemon off;"'
	local client='exec 3<>/dev/tcp/127.0.0.1/80; printf "GET / HTTP/1.0\r\n\r\n" >&3; grep -q "200 OK" <&3'
	local fix=(--user www-data --annotation "runtier.writable=/var/lib/nginx,/var/log/nginx")
	serves trusted "$server" "$client"
	for tier in "${CONFINED[@]}"; do
		at "$tier" "$server"
		assert_contains "Read-only file system"
	done
	serves standard "${fix[@]}" "$server" "$client"
	at untrusted "${fix[@]}" "$server"
	assert_contains "bind() to 0.0.0.0:80 failed"
	remove_policy
	serves untrusted --network none "${fix[@]}" "$server" "$client"
}

@test "port 80 in gVisor's passthrough needs the capability" {
	write_policy "{$PASSTHROUGH, \"tiers\": {\"untrusted\": {\"capabilities\": [\"CAP_NET_BIND_SERVICE\"]}}}"
	at untrusted "python3 -c 'import socket; socket.create_server((\"\", 80))'"
	assert_success
}

@test "redis: it needs its own user and a place for its data" {
	local server='redis-server --dir /var/lib/redis' client='redis-cli set a 1; redis-cli save | grep -x OK'
	serves trusted "$server" "$client"
	for tier in "${CONFINED[@]}"; do
		at "$tier" "$server"
		assert_contains "Permission denied"
		serves "$tier" --user redis --volume /var/lib/redis "$server" "$client"
	done
}

@test "postgres: it needs its own user and a place for its data" {
	local server="$PG_BIN/postgres -D /etc/postgresql/15/main -c ssl=off -k /tmp"
	local client="psql -h /tmp -c 'create table if not exists t as select 1' -c checkpoint"
	local as_postgres="setpriv --reuid postgres --regid postgres --init-groups"
	serves trusted "$as_postgres $server" "$as_postgres $client"
	for tier in "${CONFINED[@]}"; do
		at "$tier" "$as_postgres $server || exit 1"
		assert_contains "Operation not permitted"
		serves "$tier" --user postgres --volume /var/lib/postgresql "$server" "$client"
	done
}
