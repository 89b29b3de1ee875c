/*
 * The folders that make up a root on overlayfs. They can be read whether or not it is mounted. No
 * symlink in them leads out. The arena owns the results.
 */
#pragma once

#include "base/file.h"

struct layers {
	struct arena *arena;
	const char *upper; /* What the container has changed; NULL if it is on no overlay. */
	struct strv lower; /* Its image, from the top down. */
};

/* Those of the overlay that is mounted at `rootfs`. */
struct layers layers_of_mount(struct arena *arena, const char *rootfs);

/* From an overlay's mount options, as the kernel escapes them. */
struct layers layers_of_options(struct arena *arena, const char *options);

/* The clean path that a path in the container leads to. It need not exist. */
const char *layers_resolve(const struct layers *layers, const char *path);

/* The text of the container's /etc/passwd, or "". */
const char *layers_passwd(const struct layers *layers);

/* Whether the image is known to have nothing in the folder at a resolved path. */
bool layers_image_is_empty(const struct layers *layers, const char *path);
