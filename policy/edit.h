/*
 * How a rule changes the plan's document. The document is frozen while rules run, so these are the
 * only ways, and each notes its edit. A `path` starts at what the rule was given; a `name` tells
 * people which item is meant. The document takes the new value.
 */
#pragma once

#include "policy/plan.h"

/* Sets or, with NULL, removes a value. Setting what is there already is no edit. */
void edit_set(struct plan *plan, const char *path, struct json *value);
void edit_set_int(struct plan *plan, const char *path, int64_t value);

/* The same for a member whose key may hold a dot. */
void edit_put(struct plan *plan, const char *path, const char *key, struct json *value);

/* For a value that is too long or too private to show: the note has `before` and `after` instead.
 */
void edit_set_described(struct plan *plan, const char *path, struct json *value, const char *name,
                        const struct json *before, const struct json *after);

void edit_insert(struct plan *plan, const char *path, size_t index, const char *name,
                 struct json *value);

/* Gives an item of the list at `path` a new value in its place, or with NULL removes it. */
void edit_item(struct plan *plan, const char *path, struct json *item, const char *name,
               const struct json *value);
