# A Debian root of its own, in which packages are built and installed: "load ../lib/root".
# What a test changes in it is gone after stop_engines.

# fresh_clone DIR: work that is not committed yet goes on top of the clone.
fresh_clone() {
	local git=(git -c safe.directory='*')
	"${git[@]}" -C "$RUNTIER_TOP" rev-parse || cannot_run "the source is no git checkout" || return
	"${git[@]}" clone --quiet "$RUNTIER_TOP" "$1"
	"${git[@]}" -C "$RUNTIER_TOP" ls-files -z --modified --others --exclude-standard |
		tar -C "$RUNTIER_TOP" --null --ignore-failed-read -cT - | tar -C "$1" -x
}

# boot_clean_root ROOTFS DIR: starts a process whose root is a layer over ROOTFS, with DIR at /mnt.
boot_clean_root() {
	export ENGINE_DIR=$BATS_FILE_TMPDIR/engine
	local root=$ENGINE_DIR/root dir
	private_tmpfs "$ENGINE_DIR"
	mkdir "$root" "$ENGINE_DIR"/{upper,work}
	mount -t overlay overlay "$root" -o "lowerdir=$1,upperdir=$ENGINE_DIR/upper,workdir=$ENGINE_DIR/work"
	private_tmpfs "$root"/{run,var/lib/docker}
	shield_key_limit
	# As slaves, they do not take the lane's own along when they are unmounted.
	for dir in dev proc sys; do mount --rbind --make-rslave /$dir "$root/$dir"; done
	mount --bind "$2" "$root/mnt"
	start_daemon root unshare --mount sh -c "cd '$root' && pivot_root . media &&
		umount --lazy /media && mount --make-rshared / && touch /run/booted && exec sleep infinity"
	CLEAN_ROOT_PID=$(tail -n 1 "$ENGINE_DIR/daemons")
	export CLEAN_ROOT_PID
	await_daemon root test -e "$root/run/booted"
}

# clean COMMAND...: runs it in that root.
clean() { nsenter --target "$CLEAN_ROOT_PID" --mount env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"; }

# clean_build SCRIPT: runs it in /mnt, and shows its output only if it fails.
clean_build() {
	local log=$BATS_FILE_TMPDIR/build.log
	clean sh -ec "cd /mnt; $1" >"$log" 2>&1 || fail "the build failed:" "$(tail -n 40 "$log")"
}

# The root's own Docker, with $IMAGE.
start_clean_docker() {
	clean tee /etc/docker/daemon.json <<<'{"bip": "192.0.2.1/25", "dns": ["192.0.2.1"],
		"exec-opts": ["native.cgroupdriver=cgroupfs"], "shutdown-timeout": 1}'
	start_daemon dockerd nsenter --target "$CLEAN_ROOT_PID" --mount env -i PATH=/usr/sbin:/usr/bin dockerd
	await_daemon dockerd clean docker version
	image_tar busybox | clean docker import - "$IMAGE"
}

register_with_clean_docker() {
	clean runtierctl configure docker
	kill -HUP "$(clean cat /run/docker.pid)"
	wait_until 30 clean sh -c 'docker info | grep -q runtier-standard'
}
