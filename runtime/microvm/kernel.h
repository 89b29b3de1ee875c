/* An installed kernel, and what a guest needs of it. All that is returned is the arena's. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct kernel {
	const char *path, *release;
	const char *module_root; /* the folder that holds lib/modules/RELEASE */
	struct strv config;      /* its lines; none if the kernel comes without it */
};

struct kernel_feature {
	const char *option;
	const char *module,
	        *folder; /* where it can be a module: its name, and its place in a guest */
	bool optional;
};

/* Ends with a row of zeros. The modules are in the order of loading. */
extern const struct kernel_feature kernel_features[];

/* With no path, it takes the newest in /boot. Fails if its configuration lacks a feature. */
bool kernel_find(struct arena *arena, const char *path, struct kernel *kernel, struct error *err);

/* False where the configuration shows that the feature is built in, or absent. */
bool kernel_may_need_module(struct arena *arena, const struct kernel *kernel,
                            const struct kernel_feature *feature);
