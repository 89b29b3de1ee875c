#!/usr/bin/env bats
# Images as people really build them, at the built-in tiers, under Docker 28.
# shellcheck disable=SC2016,SC2154 # scripts for the container's shell; launch sets $id

load lane

TIERS=(standard untrusted)
ORDINARY=localhost/ordinary:test

import_ordinary() {
	local root=$BATS_FILE_TMPDIR/root
	make_rootfs "$root"
	mkdir -p "$root"/{root/.local/bin,root/.cache,empty,workspace,data,full,apps}
	printf '#!/bin/sh\necho tool=ran\n' | install /dev/stdin "$root/root/.local/bin/tool"
	echo config=read >"$root/root/.gitconfig"
	echo secret=read | install -m 600 /dev/stdin "$root/root/.secret"
	touch "$root/full/file"
	chown 1000:1000 "$root/apps"
	sed -i '/^nobody/s,/bin/sh,/usr/sbin/nologin,' "$root/etc/passwd"
	cp "$PROBE" "$root/bin/capable"
	setcap cap_net_bind_service=+ep "$root/bin/capable"
	tar --xattrs --xattrs-include='*' -C "$root" -c . |
		engine import --change 'ENV PATH=/root/.local/bin:/bin' - $ORDINARY
}

setup_file() { start_engine && import_ordinary && import_image docker python; }
teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

@test "the moved user has the image's home, as far as its modes allow" {
	local tier conf=$BATS_TEST_TMPDIR/conf
	mkdir -m 755 "$conf" && echo mounted=read | install -m 644 /dev/stdin "$conf/file"
	for tier in "${TIERS[@]}"; do
		run once "$tier" --volume "$conf:/root/.app" $ORDINARY sh -ec 'probe; tool; cat ~/.gitconfig ~/.app/file
			cat ~/.secret || echo secret=closed; touch ~/new ~/.cache/new; ls -a ~ >/dev/null'
		assert_unprivileged
		assert_found tool=ran config=read mounted=read secret=closed root_writable=no
	done
}

@test "the user has an entry with its real home and a shell, and the image is unchanged" {
	local tier
	for tier in "${TIERS[@]}"; do
		run once "$tier" $ORDINARY sh -ec 'echo "home=$HOME"; grep ":$(id -u):" /etc/passwd | cut -d: -f6,7'
		assert_found "$(finding home):/bin/sh"
		run once "$tier" --user 4242 $ORDINARY sh -ec 'whoami; touch ~/x; echo "home=$HOME"; grep :4242: /etc/passwd | cut -d: -f6'
		assert_found "$(finding home)"
	done
	IMAGE=$ORDINARY launch standard
	run engine diff it
	refute_contains passwd
}

@test "an empty or missing working directory, a new volume and a tmpfs are the user's" {
	local tier flags
	for tier in "${TIERS[@]}"; do
		for flags in "--workdir /empty" "--workdir /missing/too" "--workdir /data --volume /data" \
			"--workdir /workspace --tmpfs /workspace" "--workdir /full --tmpfs /full"; do
			# shellcheck disable=SC2086 # several words
			run once "$tier" $flags $ORDINARY sh -c 'touch x && echo wrote=yes'
			assert_found wrote=yes || fail "$tier $flags"
		done
	done
}

@test "a new volume that the image gives to another user serves both" {
	local tier
	for tier in "${TIERS[@]}"; do
		run once "$tier" --volume "$tier:/apps" $ORDINARY sh -c 'touch /apps/x && echo wrote=yes'
		assert_found wrote=yes
		run once "$tier" --user 1000:1000 --volume "$tier:/apps" $ORDINARY sh -c 'touch /apps/y && echo wrote=yes'
		assert_found wrote=yes
	done
}

@test "the owner of a host folder, or of data, never changes" {
	local tier folder=$BATS_TEST_TMPDIR/folder
	mkdir -m 755 "$folder"
	for tier in "${TIERS[@]}"; do
		run once "$tier" --volume "$folder:/data" --volume /full --workdir /data $ORDINARY \
			stat -c %n=%u /data /full /full/file
		assert_found /data=0 /full=0 /full/file=0
	done
	assert_equal "$(stat -c %u "$folder")" 0
}

@test "HOME is writable with a volume on /run" {
	local tier folder=$BATS_TEST_TMPDIR/run
	mkdir -m 755 "$folder"
	for tier in "${TIERS[@]}"; do
		run once "$tier" --user 4242 --volume "$folder:/run" $ORDINARY sh -c 'touch ~/x && echo wrote=yes'
		assert_found wrote=yes
	done
}

@test "a program with a file capability starts, and gains nothing" {
	local tier
	for tier in "${TIERS[@]}"; do
		run once "$tier" $ORDINARY capable
		assert_unprivileged
		run once "$tier" $ORDINARY sh -c 'capable; :'
		assert_unprivileged
	done
}

@test "an allowed socket connects at untrusted" {
	local socket=$BATS_TEST_TMPDIR/service.sock
	tier_policy untrusted "{\"allow\": {\"host_paths\": [\"$socket\"]}}"
	start_daemon listener timeout 60 python3 -c 'import os, socket, sys
os.umask(0); s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(); s.accept()[0].send(b"said=hello")' "$socket"
	wait_until 10 test -S "$socket"
	run once untrusted --volume "$socket:/s" "$PYTHON_IMAGE" python3 -c 'import socket
s = socket.socket(socket.AF_UNIX); s.connect("/s"); print(s.recv(99).decode())'
	assert_found said=hello
}

@test "a socket can be linked in /run on a writable root under gVisor, as supervisord does" {
	engine run --name maker --network none --runtime runc "$PYTHON_IMAGE" \
		sh -c 'mkdir /run/kept; ln -s /dev/shm /run/shm'
	engine commit maker localhost/with-links
	run once agent localhost/with-links python3 -c 'import os, socket
open("/run/shm/x", "w"); open("/run/kept/x", "w")
socket.socket(socket.AF_UNIX).bind("/run/a"); os.link("/run/a", "/run/b"); print("linked=yes")'
	assert_found linked=yes
}

@test "docker cp into a folder that gVisor has listed is visible where the root is writable" {
	tier_policy untrusted '{"read_only_root": false}'
	launch untrusted
	engine exec it ls /etc
	engine cp "$BATS_TEST_FILENAME" it:/etc/copied
	run engine exec it ls /etc
	assert_found copied
}

@test "the remedy for a writable cgroup mount names what was asked for" {
	run once standard --security-opt writable-cgroups=true "$IMAGE" probe
	assert_refused privileged
	assert_contains writable-cgroups
}

@test "dockerd with userns-remap runs containers, with the cgroup mount read-only" {
	local tier ranges=$BATS_FILE_TMPDIR/ranges
	stop_engine
	echo nobody:200000:65536 >"$ranges"
	echo nogroup:200000:65536 >>"$ranges"
	mount --bind "$ranges" /etc/subuid
	mount --bind "$ranges" /etc/subgid
	start_engine '{"userns-remap": "nobody:nogroup"}'
	umount /etc/subuid /etc/subgid
	for tier in "${TIERS[@]}"; do
		run once "$tier" "$IMAGE" sh -c 'probe; touch ~/x && echo home=yes; grep " /sys/fs/cgroup.* cgroup.* rw" /proc/mounts; :'
		assert_unprivileged
		assert_found home=yes
		[[ $tier == untrusted ]] || refute_contains /sys/fs/cgroup
	done
}
