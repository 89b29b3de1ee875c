/* What the node has for microVMs: the policy's keys, with the programs found. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROVM_VMM PKGLIBEXECDIR "/runtier-vmm"

struct microvm_settings {
	const char *qemu, *virtiofsd, *runc, *crun;
	const char *kernel; /* NULL: the newest in /boot */
	const char *boot_dir;
	int64_t boot_timeout; /* seconds */
	int64_t memory, cpus; /* for a container that has no limit */
	bool emulated;
};
