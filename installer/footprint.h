/* What runtier comes to have on a node outside its folder: records, the audit log, its rotation. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Notes, the first time, which of them the node lacks. Sets up the rotation if it has logrotate. */
bool footprint_begin(struct arena *arena, struct error *err);

/* Removes those that it lacked. */
bool footprint_erase(struct arena *arena, struct error *err);
