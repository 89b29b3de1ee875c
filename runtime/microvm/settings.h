/* What the node has for microVMs: the policy's keys, with their defaults and the programs found. */
#pragma once

#include "policy/policy.h"

#define MICROVM_VMM PKGLIBEXECDIR "/runtier-vmm"

struct microvm_settings {
	const char *qemu, *virtiofsd, *runc;
	const char *kernel; /* NULL: the newest in /boot */
	const char *boot_dir;
	int64_t boot_timeout; /* seconds */
	int64_t memory, cpus; /* for a container that has no limit */
	bool emulated;
};

extern const struct key settings_keys[];

/* Finds the other programs and notes them in `config`, so that a record keeps them. */
bool settings_complete(const struct policy *policy, struct runtime_config *config,
                       struct error *err);

/* The strings are the config's. A program that has not been found is NULL. */
struct microvm_settings settings_read(const struct runtime_config *config);

/* The path of runc or crun, as the policy has it; or NULL. */
const char *settings_find_runtime(struct arena *arena, const struct policy *policy,
                                  const char *name, struct error *err);
