/* Writes JSON that has a comment before its values, as a policy may. */
#pragma once

#include "spec/json.h"

/* Starts out zeroed, but for `arena`. */
struct annotated {
	struct arena *arena;
	struct strv lines;
	int depth;
	size_t last_value; /* The number of the line that needs a comma if a value follows, or 0. */
};

/* It may hold a workload's text, so all but plain ASCII becomes "?". Long ones are wrapped. */
void annotated_comment(struct annotated *text, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

/* `key` is NULL for an item of an array. */
void annotated_value(struct annotated *text, const char *key, const struct json *value);
void annotated_open(struct annotated *text, const char *key, char bracket);
void annotated_close(struct annotated *text, char bracket);

struct buffer annotated_finish(const struct annotated *text);
