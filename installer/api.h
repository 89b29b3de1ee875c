/* Kubernetes' API server, as the pod's service account. Call it from the pod's own mounts. */
#pragma once

#include "spec/json.h"

/*
 * Each returns the answer, or NULL with err->code ENOENT for what does not exist. They keep trying
 * for a while if the server is away, as it is when k3s restarts.
 */
struct json *api_get(struct arena *arena, const char *path, struct error *err);
struct json *api_delete(struct arena *arena, const char *path, struct error *err);
struct json *api_patch(const char *path, const struct json *merge_patch, struct error *err);

/*
 * Adds to `found` what `describe` says of each item of a list, unless that is NULL. It holds one
 * page at a time. `path` has a query.
 */
bool api_list(struct arena *arena, const char *path, const char *(*describe)(const struct json *),
              struct strv *found, struct error *err);
