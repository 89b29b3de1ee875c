/* Paths as text. Nothing here looks at the filesystem. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* An absolute path without ".", ".." or spare slashes. A relative path is taken from the root. */
char *path_clean(struct arena *arena, const char *path);

/* `path` as seen from `directory`: itself if absolute. */
char *path_from(struct arena *arena, const char *directory, const char *path);

/* If the clean path is `tree` or lies inside it, the rest: "" or "/...". Otherwise NULL. */
const char *path_within(const char *path, const char *tree);

const char *path_base(const char *path);
char *path_parent(struct arena *arena, const char *path);
