# Test images, made here because the tests use no registry. Each has the probe at /bin/probe.

export IMAGE=localhost/runtier-busybox:test
export PYTHON_IMAGE=localhost/runtier-python:test

# make_rootfs DIR: busybox and the probe; users root, app (1000, with a home) and nobody.
make_rootfs() {
	local root=$1
	mkdir -p "$root"/{bin,dev,etc,home/app,proc,root,run,sys,tmp,var/tmp}
	cp /bin/busybox "$root/bin/busybox"
	cp "$PROBE" "$root/bin/probe"
	chroot "$root" /bin/busybox --install -s /bin
	printf '%s\n' root:x:0:0::/root:/bin/sh app:x:1000:1000::/home/app:/bin/sh \
		nobody:x:65534:65534::/nonexistent:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0:root wheel:x:10:root app:x:1000: nogroup:x:65534: >"$root/etc/group"
	echo "from the image" | tee "$root/home/app/.profile" >"$root/var/tmp/shipped"
	chmod -R a+rX "$root"
	chown -R 1000:1000 "$root/home/app"
	chmod 700 "$root/root"
	chmod 1777 "$root"/{tmp,var/tmp}
}

# Prints the path of a root that make_rootfs made once for the lane. Treat it as read-only.
busybox_rootfs() {
	local root=/run/runtier-test/busybox
	[[ -d $root ]] || { make_rootfs "$root.new" && mv "$root.new" "$root"; } || return
	echo "$root"
}

# image_tar busybox|python: writes the image's files to standard output.
image_tar() {
	local busybox
	busybox=$(busybox_rootfs) || return
	case $1 in
	busybox) tar -C "$busybox" -c . ;;
	python) tar -c -C "$RUNTIER_CACHE/python/rootfs" . -C "$busybox" ./bin/probe ;;
	esac
}

# import_image docker|podman busybox|python: adds $IMAGE or $PYTHON_IMAGE to the engine.
import_image() {
	image_tar "$2" | "$1" import --change 'ENV PATH=/usr/bin:/bin' - \
		"localhost/runtier-$2:test" >/dev/null 2>&1 || fail "$1 could not import the $2 image"
}

# image_archive ROOTFS NAME FILE [ENTRYPOINT...]: writes an archive for "ctr images import".
image_archive() {
	local dir digest
	dir=$(mktemp -d)
	tar -C "$1" -cf "$dir/layer.tar" .
	digest=$(sha256sum <"$dir/layer.tar")
	jq -n --arg arch "$(dpkg --print-architecture)" --arg layer "sha256:${digest%% *}" '{
		architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
		config: {Env: ["PATH=/usr/bin:/bin"], Entrypoint: $ARGS.positional}
	}' --args -- "${@:4}" >"$dir/config.json"
	jq -n --arg name "$2" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' \
		>"$dir/manifest.json"
	tar -C "$dir" -cf "$3" manifest.json config.json layer.tar
	rm -r "$dir"
}
