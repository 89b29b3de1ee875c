/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, and aborts on a finding. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* Aborts unless the text is a host name in the one spelling that the policy is matched against. */
static inline void fuzz_require_host(const char *host)
{
	size_t length = strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.");

	FUZZ_REQUIRE(length > 0 && length <= 253 && !host[length]);
	FUZZ_REQUIRE(host[0] != '.' && host[length - 1] != '.' && !strstr(host, ".."));
}
