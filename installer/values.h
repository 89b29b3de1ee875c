/* What the chart tells a pod: its values, in a file, and who it is, in the environment. */
#pragma once

#include "spec/json.h"

struct values {
	struct arena *arena;
	const struct json *policy;
	bool reload;
	const char *config; /* containerd's file. */
	bool generated;     /* It is made from a template at each start, as k3s does. */
	struct strv restart;
	const char *pod_uid;
};

bool values_read(struct arena *arena, struct values *values, struct error *err);

/* NULL, with an error, if the variable is not set. */
const char *values_variable(const char *name, struct error *err);
