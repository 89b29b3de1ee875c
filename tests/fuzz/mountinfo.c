/* The mount table. Whoever makes a mount names its paths, and no name may pass for anything else.
 */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/text.h"
#include "host/survey/mounts.h"

/* As the kernel writes it. */
static const char *escape(struct arena *arena, const char *text)
{
	char *escaped = arena_alloc(arena, 4 * strlen(text) + 1), *end = escaped;

	for (; *text; text++)
		end += sprintf(end, strchr(" \t\n\\", *text) ? "\\%03o" : "%c", *text);
	return escaped;
}

/* The input is the root, the mount point and the source of one mount. */
static void check_name(struct arena *arena, const char *name)
{
	const char *field = escape(arena, name);
	struct mount_table table =
	        mounts_parse(arena, arena_printf(arena, "7 1 0:9 %s %s ro shared:1 - tmpfs %s rw\n",
	                                         field, field, field));
	const struct mount_entry *mount = table.items;

	FUZZ_REQUIRE(table.count == 1);
	FUZZ_REQUIRE(text_is(mount->root, name) && text_is(mount->point, name));
	FUZZ_REQUIRE(text_is(mount->type, "tmpfs") && text_is(mount->options, "rw") &&
	             !mount->writable);
}

/* A recursive bind shows all that a plain one does. */
static void check_view(struct arena *arena, const struct mount_table *table,
                       const struct mount_entry *mount)
{
	struct mount_view plain = { 0 }, recursive = { 0 };
	bool found = mounts_view(arena, table, mount->id, mount->point, false, &plain);

	FUZZ_REQUIRE(found || mount->point[0] != '/');
	FUZZ_REQUIRE(mounts_view(arena, table, mount->id, mount->point, true, &recursive) == found);
	FUZZ_REQUIRE(!plain.writable_beneath && plain.layers.count <= recursive.layers.count);
	strv_each(alias, &plain.aliases)
		FUZZ_REQUIRE(alias[0] == '/' && strv_has(&recursive.aliases, alias));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena *arena = arena_new();
	const char *text = fuzz_text(arena, data, size).data;
	struct mount_table table = mounts_parse(arena, text);

	check_name(arena, text);
	if (table.count)
		check_view(arena, &table, &table.items[size % table.count]);
	return 0;
}
