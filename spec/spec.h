/*
 * The OCI documents that engines hand to a runtime, and views of them.
 *
 * spec_parse checks the type of everything that runtier reads, and refuses text that runtimes
 * could read in another way. So the rest of the program uses the readers in json.h without checks.
 */
#pragma once

#include "spec/json.h"

enum spec_kind {
	SPEC_CONFIG,    /* config.json */
	SPEC_PROCESS,   /* exec --process */
	SPEC_RESOURCES, /* update --resources */
};

struct json *spec_parse(struct arena *arena, struct buffer text, enum spec_kind kind,
                        struct error *err);

/* Whether the OCI specification has this key directly under "process" or "linux". */
bool spec_knows_key(const char *section, const char *key);

const char *spec_annotation(const struct json *spec, const char *name);
struct json *spec_namespace(const struct json *spec, const char *type);

/* The path of the namespace of this type that the container joins, or NULL. */
const char *spec_namespace_path(const struct json *spec, const char *type);

/* The last value that the process's environment gives the variable, or NULL. */
const char *spec_env(const struct json *process, const char *name);

extern const struct strv spec_capability_sets; /* All five. */
bool spec_holds_capability(const struct json *process, const char *name);

/* What a user or group id is on the host, or -1. `map` is "uidMappings" or "gidMappings". */
int64_t spec_host_id(const struct json *spec, const char *map, int64_t id);

/* The id that a file in a bind's source needs in order to belong to the host's `host_id`, or -1. */
int64_t spec_source_id(const struct json *spec, const struct json *mount, const char *map,
                       int64_t host_id);

/* Whether any mount made in the container would appear on the host. */
bool spec_shares_mounts(const struct json *spec);

/* Where runtimes differ, these give the reading that grants the container more. */
bool spec_mount_is_bind(const struct json *mount);
bool spec_mount_is_read_only(const struct json *mount);
bool spec_mount_maps_ids(const struct json *mount);

bool spec_mount_is(const struct json *mount, const char *type);
bool spec_mount_has(const struct json *mount, const char *option);
struct json *spec_mount_new(struct arena *arena, const char *destination, const char *type,
                            const char *source);
void spec_mount_drop(struct json *mount, const char *option);
void spec_mount_add(struct json *mount, const char *name, int64_t value); /* NAME=VALUE */

/* What follows a prefix such as "size=" in the last option that has it, or NULL. */
const char *spec_mount_value(const struct json *mount, const char *prefix);

/* The last mount at or above a clean path, or NULL. */
struct json *spec_find_cover(const struct json *spec, const char *path);

/* Cleaned; the spec's arena owns it. */
const char *spec_mount_destination(const struct json *mount);
