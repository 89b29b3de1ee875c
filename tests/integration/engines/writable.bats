#!/usr/bin/env bats
# Real work on a read-only root, under runc and gVisor.
# shellcheck disable=SC2016 # scripts for the container's shell

load lane

ODD_IMAGE=localhost/runtier-odd:test

# An image whose writable paths are awkward: links into system folders, data, a device node.
import_odd_image() {
	local root=$BATS_FILE_TMPDIR/odd
	make_rootfs "$root"
	mkdir -p "$root/data" "$root/usr/lib"
	echo seed >"$root/data/seed"
	chown -R 1000:1000 "$root/data"
	ln -s /etc "$root/innocent"
	ln -s ../run "$root/var/run"
	rm -r "$root/var/tmp"
	mkdir /var/log/outside && echo "the host's" >/var/log/outside/file
	ln -s /var/log/outside "$root/var/tmp"
	tar -C "$root" -c . | docker import --change 'ENV PATH=/bin' - $ODD_IMAGE
}

# The smallest wheel that pip accepts, made by the image's own python.
make_wheel() {
	engine run --rm --interactive --network none --volume "$BATS_FILE_TMPDIR/wheels:/out" \
		"$PYTHON_IMAGE" python3 - <<-'PYTHON'
			import zipfile
			with zipfile.ZipFile("/out/greet-1-py3-none-any.whl", "w") as wheel:
			    wheel.writestr("greet.py", "def main(): print('hello from a wheel')")
			    wheel.writestr("greet-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1\n")
			    wheel.writestr("greet-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
			    wheel.writestr("greet-1.dist-info/entry_points.txt", "[console_scripts]\ngreet = greet:main\n")
			    wheel.writestr("greet-1.dist-info/RECORD", "")
		PYTHON
}

setup_file() {
	[[ -f $RUNTIER_CACHE/python/.recipe ]] || cannot_run "the python image was not built"
	start_engine
	import_image docker python
	import_odd_image
	make_wheel
}

teardown_file() { stop_engine; }
setup() { start_afresh; }
teardown() { remove_containers; }

python_and_git_work() {
	run once "$1" --volume "$BATS_FILE_TMPDIR/wheels:/wheels:ro" "$PYTHON_IMAGE" sh -ec '
		python3 -c "from concurrent.futures import ThreadPoolExecutor as Pool
print(\"threads\", sum(Pool(8).map(abs, range(100))))"
		python3 -m pip install --quiet --user --break-system-packages --no-index /wheels/*.whl
		"$HOME/.local/bin/greet"
		git config --global user.name Test
		git config --global user.email test@example.org
		git init --quiet /tmp/repo && cd /tmp/repo && git commit --quiet --allow-empty -m First
		git log --format="%s by %an"
		probe'
	assert_found "threads 4950" "hello from a wheel" "First by Test" root_writable=no
	assert_unprivileged
}

@test "python's threads, pip --user and git work at standard" { python_and_git_work standard; }
@test "python's threads, pip --user and git work at untrusted" { python_and_git_work untrusted; }

@test "a writable path is full at the policy's size" {
	local tier
	for tier in standard untrusted; do
		tier_policy $tier '{"writable": {"size": "4MiB"}}'
		run once $tier --tmpfs /scratch:mode=1777 "$IMAGE" sh -c 'for dir in /tmp /var/tmp /scratch; do
			dd if=/dev/zero of=$dir/small bs=1M count=2 2>/dev/null && echo "$dir holds 2"
			dd if=/dev/zero of=$dir/large bs=1M count=8 2>/dev/null || echo "$dir is full"; done'
		assert_found {/tmp,/var/tmp,/scratch}" "{"holds 2","is full"}
	done
}

@test "runtier.writable adds paths, old and new, and the old keep their files" {
	local tier
	for tier in standard untrusted; do
		run once $tier --user app --annotation runtier.writable=/data,/new/place $ODD_IMAGE \
			sh -c 'probe write /data /new/place; cat /data/seed'
		assert_found /data=ok /new/place=ok seed
	done
}

@test "runtier.writable cannot open a system folder, or too many" {
	local paths
	for paths in / /etc /usr/lib /data/../etc /innocent relative /1,/2,/3,/4,/5,/6,/7,/8,/9; do
		run once standard --annotation "runtier.writable=$paths" $ODD_IMAGE probe
		assert_refused writable
	done
}

@test "a link in the image is followed inside the image, not on the host" {
	local tier
	for tier in standard untrusted; do
		run once $tier $ODD_IMAGE sh -c 'cat /var/tmp/file; probe write /var/run'
		assert_found /var/run=ok
		refute_contains "the host's"
	done
	assert_equal "$(ls /var/log/outside)" file
}

@test "a HOME that is /, a system folder or closed to the user is replaced" {
	local home
	for home in / /etc /innocent /root; do
		run once standard --env HOME=$home $ODD_IMAGE sh -c 'cd && probe write . /etc'
		assert_found .=ok /etc=EROFS
	done
}

@test "the policy can name other writable paths" {
	tier_policy standard '{"writable": {"paths": ["/data"], "home": false}}'
	run once standard --user app $ODD_IMAGE probe write /data /tmp /home/app
	assert_found /data=ok /tmp=EROFS /home/app=EROFS
}

@test "a container's writes reach neither the image nor the next container, and no mount is left" {
	local tier before
	before=$(wc -l </proc/mounts)
	for tier in standard untrusted; do
		run once $tier --user app --env HOME=/home/app "$IMAGE" sh -c \
			'cat ~/.profile; echo changed >~/.profile'
		assert_found "from the image"
	done
	assert_between "$(wc -l </proc/mounts)" 0 "$before"
}

@test "a writable path shows the image's files" {
	local tier
	for tier in standard untrusted; do
		run once $tier --user app --env HOME=/home/app "$IMAGE" sh -c \
			'echo "tmp=$(cat /var/tmp/shipped)"; echo more >>~/.profile; echo "$HOME=$(xargs <~/.profile)"'
		assert_found "tmp=from the image" "/home/app=from the image more"
	done
}

@test "with no HOME set, a user keeps the home that the image lists, in exec too" {
	local tier look='echo "$HOME=$(cat ~/.profile)"; cd && probe write .'
	for tier in standard untrusted; do
		launch $tier --user app
		run engine exec it sh -c "$look; tr '\\0' '\\n' </proc/1/environ"
		assert_found "/home/app=from the image" .=ok HOME=/home/app
		remove_containers
	done
}
