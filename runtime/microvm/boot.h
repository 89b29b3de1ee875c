/* The boot files: a copy of the kernel, an initramfs, and a manifest of what they were made from.
 */
#pragma once

#include "runtime/microvm/parts.h"

bool boot_prepare(struct arena *arena, const char *folder, const struct parts *parts,
                  struct error *err);

/* Cheap enough for every container's start. */
bool boot_check_present(struct arena *arena, const char *folder, struct error *err);

/* Whether boot_prepare() would make the same files again. */
bool boot_check_fresh(struct arena *arena, const char *folder, const struct parts *parts,
                      struct error *err);
