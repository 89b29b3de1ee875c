/* TLS ClientHellos, for the unit tests and the fuzzer. */
#pragma once

#include "base/file.h"

/* The extension server_name, with one host name in it. */
struct buffer hello_server_name(struct arena *arena, struct buffer name);

/* A hello with these extensions, in records that each hold at most `most` bytes of it. */
struct buffer hello_make(struct arena *arena, struct buffer extensions, size_t most);
