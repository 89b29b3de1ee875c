#include "policy/passwd.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum field {
	NAME,
	PASSWORD,
	UID,
	GID,
	COMMENT,
	HOME,
	SHELL,
	FIELD_COUNT,
};

struct entry {
	const char *start, *end; /* Of its line. */
	const char *fields[FIELD_COUNT];
};

/* The first that has the value in that field. */
static bool find(struct arena *arena, const char *text, enum field field, const char *value,
                 struct entry *found)
{
	for (struct entry entry = { .start = text }; *entry.start;
	     entry.start = entry.end + (*entry.end != '\0')) {
		entry.end = strchrnul(entry.start, '\n');

		char *rest = arena_strndup(arena, entry.start, (size_t)(entry.end - entry.start));

		for (size_t i = 0; i < FIELD_COUNT; i++)
			entry.fields[i] = strsep(&rest, ":");
		if (entry.fields[HOME] && text_is(entry.fields[field], value)) {
			*found = entry;
			return true;
		}
	}
	return false;
}

static bool find_uid(struct arena *arena, const char *text, int64_t uid, struct entry *found)
{
	return find(arena, text, UID, arena_printf(arena, "%" PRId64, uid), found);
}

const char *passwd_home(struct arena *arena, const char *text, int64_t uid)
{
	struct entry entry;

	return find_uid(arena, text, uid, &entry) ? entry.fields[HOME] : NULL;
}

static bool is_shell(const char *path)
{
	return path && *path && !text_ends(path, "/nologin") && !text_ends(path, "/false");
}

static const char *choose_shell(struct arena *arena, const char *text, const char *own)
{
	struct entry root;

	if (is_shell(own))
		return own;
	return find_uid(arena, text, 0, &root) && is_shell(root.fields[SHELL]) ? root.fields[SHELL]
	                                                                       : "/bin/sh";
}

const char *passwd_with_user(struct arena *arena, const char *text, int64_t uid, int64_t gid,
                             const char *home)
{
	struct entry entry;

	if (strpbrk(home, ":\n"))
		return NULL;
	if (!find_uid(arena, text, uid, &entry)) {
		const char *name = find(arena, text, NAME, "user", &entry)
		                           ? arena_printf(arena, "user%" PRId64, uid)
		                           : "user";

		return arena_printf(arena, "%s%s%s:x:%" PRId64 ":%" PRId64 "::%s:%s\n", text,
		                    *text && !text_ends(text, "\n") ? "\n" : "", name, uid, gid,
		                    home, choose_shell(arena, text, NULL));
	}

	const char *const *field = entry.fields;

	if (text_is(field[HOME], home) && is_shell(field[SHELL]))
		return NULL;
	return arena_printf(arena, "%.*s%s:%s:%s:%s:%s:%s:%s%s", (int)(entry.start - text), text,
	                    field[NAME], field[PASSWORD], field[UID], field[GID], field[COMMENT],
	                    home, choose_shell(arena, text, field[SHELL]), entry.end);
}
