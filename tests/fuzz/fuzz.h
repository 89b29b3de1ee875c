/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, and aborts on a finding. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless `broken` is NULL. */
static inline void fuzz_report(const char *broken)
{
	if (!broken)
		return;
	fprintf(stderr, "does not hold: %s\n", broken);
	abort();
}

#define FUZZ_REQUIRE(condition) fuzz_report((condition) ? NULL : #condition)

/* The input as file_read() gives it, with a NUL behind. */
static inline struct buffer fuzz_text(struct arena *arena, const uint8_t *data, size_t size)
{
	return (struct buffer){ arena_strndup(arena, (const char *)data, size), size };
}
