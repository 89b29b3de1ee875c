/* What counts as a write to a container's root. */
#include "host/survey/writes.h"

#include <stdlib.h>

#include "spec/spec.h"
#include "tests/unit/support.h"

#define SPEC "{'process':{'cwd':'/work'},'mounts':[{'destination':'/var/run/secrets/token'}]}"

/* The script runs in the upper folder, and has the image in ../../0/fs. */
static const char *writes_of(const char *script, const char *spec)
{
	struct arena *arena = test_arena();
	char *store = mkdtemp(arena_strdup(arena, "/tmp/runtier-writes.XXXXXX"));
	const char *setup = "mkdir -p 0/fs/var 0/fs/etc 0/fs/opt/keys 1/fs && "
	                    "ln -s ../opt/keys 0/fs/var/run && "
	                    "echo root:x:0:0::/admin:/bin/sh >0/fs/etc/passwd && cd 1/fs";

	/* NOLINTNEXTLINE(cert-env33-c) */
	cr_assert_eq(system(arena_printf(arena, "cd %s && %s && %s", store, setup, script)), 0);

	struct layers layers = layers_of_options(
	        arena, arena_printf(arena, "rw,lowerdir=0/fs,upperdir=%s/1/fs", store));
	struct writes writes = writes_find(&layers, test_json(spec),
	                                   &test_policy(NULL)->tiers[TIER_STANDARD], NULL);

	cr_assert(file_remove_tree(store, &(struct error){ 0 }));
	return writes.known ? strv_join(arena, &writes.examples, " ") : "unknown";
}

Test(writes, mount_points_and_writable_places_do_not_count)
{
	cr_expect_str_eq(writes_of("mkdir -p opt/keys/secrets admin work var/tmp && "
	                           "touch opt/keys/secrets/token admin/a work/b var/tmp/c",
	                           SPEC),
	                 "");
	cr_expect_str_eq(writes_of("mkdir data && touch data/a",
	                           "{'annotations':{'runtier.writable':'/data'}}"),
	                 "");
}

Test(writes, pythons_caches_do_not_count)
{
	cr_expect_str_eq(
	        writes_of("mkdir -p usr/lib/__pycache__ && touch usr/lib/__pycache__/a.pyc", SPEC),
	        "");
}

Test(writes, a_working_folder_counts_if_the_image_has_files_there)
{
	cr_expect_str_eq(
	        writes_of("mkdir work ../../0/fs/work && touch work/a ../../0/fs/work/b", SPEC),
	        "/work/a");
}

Test(writes, a_home_that_no_tier_makes_writable_counts)
{
	cr_expect_str_eq(writes_of("touch a", "{'process':{'env':['HOME=/']}}"), "/a");
	cr_expect_str_eq(writes_of("mkdir usr && touch usr/a", "{'process':{'env':['HOME=/usr']}}"),
	                 "/usr/a");
}

Test(writes, links_are_not_followed_and_hide_nothing)
{
	cr_expect_str_eq(writes_of("ln -s / host && ln -s /srv admin", SPEC), "/admin /host");
}

Test(writes, floods_and_depths_give_few_short_examples)
{
	cr_expect_eq(strv_split(test_arena(), writes_of("seq 2000 | xargs touch", SPEC), " ").count,
	             WRITES_MAX_EXAMPLES);
	cr_expect_lt(strlen(writes_of("mkdir -p $(seq -s /long-name 200)", SPEC)), 140);
}

Test(writes, without_an_overlay_it_cannot_tell)
{
	const struct tier *tier = &test_policy(NULL)->tiers[TIER_STANDARD];
	struct layers layers = layers_of_mount(test_arena(), "/proc");

	cr_expect_not(writes_find(&layers, test_json(SPEC), tier, NULL).known);
	cr_expect(writes_find(&layers, test_json("{'root':{'readonly':true}}"), tier, NULL).known);
}
