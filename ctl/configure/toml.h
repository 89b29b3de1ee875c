/*
 * Enough TOML to read an engine's configuration, and to keep a block of our own lines in it.
 * Debian 12 has no C library for it. Judging a file is left to the engine, so the reader is
 * lenient.
 */
#pragma once

#include "spec/json.h"

/*
 * Tables become objects, and a table's `line` is that of its [header], or 0 if it has none.
 * Integers and booleans keep their types; any other bare value becomes a string.
 */
struct json *toml_parse(struct arena *arena, const char *text, struct error *err);

/* As a TOML string, quotes included. */
const char *toml_quote(struct arena *arena, const char *text);

/* The text without runtier's block. Fails if that would change what the other lines mean. */
const char *toml_without_block(struct arena *arena, const char *text, struct error *err);

/* The text with `lines` as runtier's block, after the line `after` or, for 0, at the end. */
const char *toml_with_block(struct arena *arena, const char *text, unsigned after,
                            const char *lines);
