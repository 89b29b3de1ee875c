/* The mount table, which tells what a path is even when it is a bind of another. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct mount_entry {
	const char *id, *device;
	const char *root;  /* What it shows, as a path in its filesystem. */
	const char *point; /* Where it shows it. */
	const char *type;
};

struct mount_table {
	struct mount_entry *items;
	size_t count;
};

bool mounts_read(struct arena *arena, struct mount_table *table, struct error *err);

/* The same from text in the format of /proc/PID/mountinfo. */
struct mount_table mounts_parse(struct arena *arena, const char *text);

/*
 * Adds the other names of `path`, which is on the mount `id`; with `recursive`, also those of the
 * mounts beneath it. False if the table has no such mount.
 */
bool mounts_aliases(struct arena *arena, const struct mount_table *table, const char *id,
                    const char *path, bool recursive, struct strv *aliases);
