/* A spec for a container of which the engine has only its settings. No container can run from it.
 */
#pragma once

#include "host/survey/layers.h"
#include "spec/json.h"

/* What the engine's own spec may have besides. */
#define SKETCH_LEAVES_OUT "capabilities, device rules, security options and user namespaces"

/* From one entry of `docker inspect` or `podman inspect`, whose arena owns the result. */
struct json *sketch_spec(const struct json *inspected, const struct layers *layers);
