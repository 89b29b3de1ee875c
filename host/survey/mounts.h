/* The mount table, which tells what a path is even when it is a bind of another. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct mount_entry {
	const char *id, *device;
	const char *root;  /* What it shows, as a path in its filesystem. */
	const char *point; /* Where it shows it. */
	const char *type;
	bool writable;
	const char *options; /* Its filesystem's, as the kernel escapes them. */
};

struct mount_table {
	struct mount_entry *items;
	size_t count;
};

bool mounts_read(struct arena *arena, struct mount_table *table, struct error *err);

/* The same from text in the format of /proc/PID/mountinfo. */
struct mount_table mounts_parse(struct arena *arena, const char *text);

/* The paths that an overlay's options give under any of the keys; "" for one that cannot be read.
 */
struct strv mounts_layers(struct arena *arena, const char *options, const struct strv *keys);

/* What a bind of a path would show. */
struct mount_view {
	struct strv aliases; /* The other names of the path, and of the mounts beneath it. */
	bool writable_beneath;
	struct {
		struct mount_layer {
			const char
			        *path; /* As it was given to an overlay; "" if it cannot be read. */
			const char *below; /* The part of it that is shown. */
		} * items;
		size_t count;
	} layers;
};

/*
 * Adds to the view of `path`, which is on the mount `id`; with `recursive`, also that of the mounts
 * beneath it. False if the table has no such mount.
 */
bool mounts_view(struct arena *arena, const struct mount_table *table, const char *id,
                 const char *path, bool recursive, struct mount_view *view);
