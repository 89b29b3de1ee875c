/* Paths in a container, for the rules `home` and `writable`. */
#pragma once

#include "policy/rule.h"

#define PLACES_MOUNT_SOURCE "runtier"

/* An empty HOME goes in the first of these that no volume covers. */
#define PLACES_FRESH_HOME "/run/home"
#define PLACES_OTHER_HOME "/.home"

/* Whether the container gets writable paths at all. */
bool places_apply(const struct plan *plan);

struct image_fact places_look_up(const struct plan *plan, const char *asked);
bool places_is_excluded(const struct plan *plan, const struct image_fact *place);

/* The last mount at or above a place, and the index that follows it: 0 where there is none. */
struct json *places_find_cover(const struct plan *plan, const struct image_fact *place,
                               size_t *after);

/* Whether it is a Kubernetes pod's sandbox, which runs no workload. Podman's may run anything. */
bool places_is_pause(const struct plan *plan);
