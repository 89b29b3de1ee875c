#!/usr/bin/env bats
# "make image", besides the two images that the other files install.

load lane

setup() { use_cluster; }

make_image() { make --silent -C "${IMAGES%/*}" image IMAGE_ARCHIVE="$BATS_TEST_TMPDIR/image.tar" "$@"; }

@test "the same source and runsc give the same bytes" {
	make_image RUNSC="${IMAGES%/*}/other/runsc" IMAGE=registry.example/runtier:next
	cmp "$BATS_TEST_TMPDIR/image.tar" "$IMAGES/next.tar"
}

@test "a runsc or a name that will not do is refused, with the remedy" {
	while IFS='|' read -r setting reason; do
		run make_image RUNSC="${IMAGES%/*}/other/runsc" "$setting"
		assert_failure
		assert_contains "$reason"
	done <<-EOF
		RUNSC=|there is no runsc on PATH
		RUNSC=/bin/true|is not gVisor's runsc
		IMAGE=runtier|IMAGE=REGISTRY/NAME:TAG
	EOF
	test ! -e "$BATS_TEST_TMPDIR/image.tar"
}
