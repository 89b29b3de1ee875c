/* Points in time, as microseconds since 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/arena.h"

/* RFC 3339. A date will do, or one with HH:MM; without a zone it is local time. */
bool moment_parse(const char *text, int64_t *moment);

/* The same, or how long ago: 10m. */
bool moment_parse_since(const char *text, int64_t *moment);

int64_t moment_of(struct timespec time);

/* In local time: "Dec 26 16:35:58". */
const char *moment_text(struct arena *arena, int64_t moment);
