/* What a Node object says about runtier. The chart's admission policy lets us write these alone. */
#pragma once

#include "spec/json.h"

#define STATUS_READY_LABEL "runtier.ready" /* The RuntimeClasses select it. */
#define STATUS_LABEL "runtier.status"      /* On each node that may hold something of ours. */
#define STATUS_REASON "runtier.reason"     /* An annotation. */

enum node_status {
	NODE_INSTALLING,
	NODE_READY,
	NODE_FAILED,
	NODE_REMOVING,
	NODE_REMOVED,
};

/* These are all about this pod's own node. */

struct json *status_read_node(struct arena *arena, struct error *err);

/* `reason` may be NULL. */
bool status_set(struct arena *arena, enum node_status status, const char *reason,
                struct error *err);

/* The same for work that starts. A failed node keeps its reason while the kubelet tries again. */
bool status_begin(struct arena *arena, enum node_status status, struct error *err);

/* Sets NODE_FAILED with the error as the reason, and returns false. */
bool status_fail(struct arena *arena, const struct error *cause);

/* Whether an administrator has asked for removal in spite of confined pods. */
bool status_is_forced(struct arena *arena, bool *forced, struct error *err);

#define STATUS_FORCE "runtier.force-removal"
#define STATUS_FORCE_REMEDY                                                                        \
	"delete them, or run \"kubectl annotate runtimeclass runtier " STATUS_FORCE "=true\""
