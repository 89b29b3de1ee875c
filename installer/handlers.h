/*
 * runtier's handlers in the node's containerd, which is restarted only if its file has changed.
 * The file is replaced in one step, by a text that containerd has already accepted.
 */
#pragma once

#include "installer/values.h"

bool handlers_add(const struct values *values, struct error *err);

/* The file gets its old bytes back, unless someone has edited it since. */
bool handlers_remove(const struct values *values, struct error *err);
