/* A live process's cgroups, on v1 and v2, through libcgroup. */
#pragma once

#include "base/strv.h"
#include "host/process.h"

/* 0 is no limit. */
struct cgroup_limits {
	int64_t pids;
	int64_t memory;
	int64_t millicpus;
};

/* The lines of /proc/PID/cgroup. */
bool cgroups_of(struct arena *arena, const struct process *process, struct strv *cgroups,
                struct error *err);

/* The lines that a process will have once it is at an absolute path; none for any other path. */
struct strv cgroups_at(struct arena *arena, const char *path);

/* The path of a controller's cgroup among them, or NULL. */
const char *cgroups_path(struct arena *arena, const struct strv *cgroups, const char *controller);

/* The tightest pids.max that binds the process, and its own cgroup's pids.current. */
bool cgroups_read_pids(struct arena *arena, const struct strv *cgroups, int64_t *limit,
                       int64_t *used, struct error *err);

/* Fails unless the cgroups hold the process to each limit that is set. */
bool cgroups_check(struct arena *arena, const struct strv *cgroups,
                   const struct cgroup_limits *limits, struct error *err);

/* For a rootless caller. Fails if its systemd lacks the controller of a limit that is set. */
bool cgroups_check_delegated(struct arena *arena, const struct cgroup_limits *limits,
                             struct error *err);

/* Shortens the kernel's wait when a runtime, started next, moves a process into its cgroup. */
void cgroups_warm_up(void);

/* Lowers pids.max of the pod's cgroup above them, and never raises it. */
bool cgroups_cap_pod(struct arena *arena, const struct strv *cgroups, int64_t cap,
                     struct error *err);

/* Removes those that carry the container's id, once their last processes have ended. */
void cgroups_remove(struct arena *arena, const struct strv *cgroups, const char *id);
