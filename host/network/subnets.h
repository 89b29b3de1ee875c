/* What @network stands for. */
#pragma once

#include "host/network/link.h"
#include "policy/egress/place.h"

/* Gives the place the subnets of those of a container's `links` that lead to a bridge. The caller
 * is in the engine's own namespace. */
bool subnets_find(struct arena *arena, const struct links *links, struct egress_place *place,
                  struct error *err);
