/* Puts a change on disk: with a backup, atomically, and undone if the engine rejects it. */
#pragma once

#include "ctl/engine/engine.h"

/* `*backup` becomes the path of the old file's copy, if there was an old file. */
bool apply_change(const struct engine *engine, struct change *change, const char **backup,
                  struct error *err);
