/* Finds the installed files that a guest is made of. All that is returned is the arena's. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct part {
	const char *source; /* on the host */
	const char *target; /* in the initramfs; NULL for the kernel, which comes first */
};

struct parts {
	const char *release; /* the kernel's */
	struct part *items;
	size_t count;
};

/* With no kernel named, it takes the newest in /boot. */
bool parts_find(struct arena *arena, const char *kernel, const char *crun, struct parts *parts,
                struct error *err);
