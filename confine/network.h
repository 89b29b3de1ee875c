/* A container's network: its gateway, its inner namespace and its egress rules. */
#pragma once

#include "runtime/runtime.h"

#define NETWORK_GATEWAY_MEMORY "gateway.memory" /* In the record's directory. */

/* Whether it has any of the three. A pod's are its sandbox's. */
bool network_is_confined(const struct record *record);

/* Starts the gateway of a container that needs one and has its process. It passes nothing yet. */
bool network_start_gateway(struct record *record, struct error *err);

/* Before the workload runs; and for a running one, by the egress that its record now has. */
bool network_set_up(struct record *record, struct error *err);
bool network_reload(struct record *record, struct error *err);

/* For a container that has ended. */
void network_tear_down(const struct record *record);

/* Differs where two policies' rules would. */
const char *network_digest(struct arena *arena, const struct egress_policy *policy);
