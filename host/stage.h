/*
 * The stage: a mount namespace of our own, which the runtime inherits for one create. What is
 * mounted there never shows on the host, and goes when its last user does, however that ends.
 */
#pragma once

#include "policy/plan.h"

struct stage {
	struct arena *arena;
	const char *directory; /* NULL until the namespace is entered, on first use. */
	const char *origin;    /* From then on, a path to the namespace that we came from. */
	unsigned used;
};

/*
 * Points the root and each bind at a mount of the very file that was judged, which no rename or
 * symlink can swap. Puts an overlay at each writable path where the image has files. Changes the
 * plan's spec.
 */
bool stage_mounts(struct stage *stage, const struct plan *plan, struct error *err);

/* Makes the file at `path` read as `content`, for this process and its children. */
bool stage_file(struct stage *stage, const char *path, struct buffer content, struct error *err);
