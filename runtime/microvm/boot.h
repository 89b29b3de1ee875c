/*
 * The boot files: a copy of the kernel, an initramfs, and a manifest of the installed files that
 * they were made from. *release is the kernel's, and belongs to the arena.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "runtime/microvm/settings.h"

bool boot_prepare(struct arena *arena, const struct microvm_settings *settings,
                  const char **release, struct error *err);

/* Cheap enough for every container's start. */
bool boot_check_present(struct arena *arena, const struct microvm_settings *settings,
                        struct error *err);

/* Whether boot_prepare() would make the same files again. */
bool boot_check_fresh(struct arena *arena, const struct microvm_settings *settings,
                      const char **release, struct error *err);
