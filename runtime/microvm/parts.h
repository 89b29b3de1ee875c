/* Finds the installed files that a guest is made of. All that is returned is the arena's. */
#pragma once

#include "base/error.h"
#include "base/file.h"

struct part {
	const char *source;       /* on the host */
	const char *target;       /* in the initramfs; NULL for the kernel, which comes first */
	const char *decompressor; /* the program for a compressed module, or NULL */
};

struct parts {
	const char *release; /* the kernel's */
	struct part *items;
	size_t count;
};

/* With no kernel named, it takes the newest in /boot. */
bool parts_find(struct arena *arena, const char *kernel_path, const char *crun, struct parts *parts,
                struct error *err);

/* The part as the guest is to have it. */
bool parts_read(struct arena *arena, const struct part *part, struct buffer *content,
                struct error *err);
