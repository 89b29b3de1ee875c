/* The policy's JSON Schema, made from the tables of keys that read a policy. No I/O. */
#pragma once

#include "policy/keys.h"

/*
 * It admits whatever the parser does, and refuses unknown keys and wrong types. The rest, such as a
 * profile that does not exist, is for the parser. NULL if a key's reader is not known here.
 */
struct json *schema_of_policy(struct arena *arena, struct error *err);

/* The same for the object that one table reads. */
struct json *schema_of_keys(struct arena *arena, const struct key *keys, struct error *err);
