#include "host/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libcgroup.h>
#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"

#define USUAL_MOUNT "/sys/fs/cgroup"
#define REMOVE_TIMEOUT_MS 5000
#define REMOVE_POLL_MS 10
#define SYSTEMCTL_TIMEOUT_MS 30000

bool cgroups_of(struct arena *arena, const struct process *process, struct strv *cgroups,
                struct error *err)
{
	struct buffer text;

	if (!file_read(arena, process_path(arena, process, "cgroup"), 1 << 20, &text, err))
		return false;
	*cgroups = strv_split(arena, text.data, "\n");
	return true;
}

/* A line is ID:CONTROLLERS:PATH. Returns the path. */
static const char *split_line(struct arena *arena, const char *line, const char **controllers)
{
	char *rest = arena_strdup(arena, line);

	strsep(&rest, ":");
	*controllers = rest ? strsep(&rest, ":") : "";
	return rest;
}

struct strv cgroups_at(struct arena *arena, const char *path)
{
	struct strv own = { 0 }, there = { 0 };
	struct error ignored;
	const char *controllers;

	if (path && path[0] == '/')
		cgroups_of(arena, &(struct process){ .pid = getpid() }, &own, &ignored);
	strv_each(line, &own) {
		split_line(arena, line, &controllers);
		strv_add(arena, &there,
		         arena_printf(arena, "0:%s:%s", controllers, path_clean(arena, path)));
	}
	return there;
}

/* libcgroup 2.0 cannot look up a process's cgroup on v2. */
const char *cgroups_path(struct arena *arena, const struct strv *cgroups, const char *controller)
{
	const char *unified = NULL, *controllers;

	strv_each(line, cgroups) {
		const char *path = split_line(arena, line, &controllers);
		struct strv names = strv_split(arena, controllers, ",");

		if (strv_has(&names, controller))
			return path;
		if (names.count == 0)
			unified = path;
	}
	return unified;
}

static bool start_library(struct error *err)
{
	int code = cgroup_init();

	return code == 0 ||
	       error_set(err, "cannot find the cgroup mounts: %s", cgroup_strerror(code));
}

static bool is_mounted(const char *path, long type)
{
	struct statfs filesystem;

	return statfs(path, &filesystem) == 0 && filesystem.f_type == type;
}

/* cgroup_init() clears a megabyte, so the library is asked only about an unusual layout. */
static const char *find_mount(struct arena *arena, const char *controller)
{
	const char *usual = path_from(arena, USUAL_MOUNT, controller);
	char *found = NULL;

	if (is_mounted(USUAL_MOUNT, CGROUP2_SUPER_MAGIC))
		return USUAL_MOUNT;
	if (is_mounted(usual, CGROUP_SUPER_MAGIC))
		return usual;
	if (cgroup_init() == 0 && cgroup_get_subsys_mount_point(controller, &found) == 0)
		usual = arena_strdup(arena, found);
	free(found);
	return usual;
}

static const char *file_in(struct arena *arena, const char *controller, const char *path,
                           const char *file)
{
	return arena_printf(arena, "%s%s/%s", find_mount(arena, controller), path, file);
}

/* The words of a cgroup's file; none if it is absent. */
static struct strv read_words(struct arena *arena, const char *controller, const char *path,
                              const char *file)
{
	struct buffer text;
	struct error ignored;

	if (!file_read(arena, file_in(arena, controller, path, file), 4096, &text, &ignored))
		return (struct strv){ 0 };
	return strv_split(arena, text.data, " \n");
}

/* -1 for "max", and for a file that is absent. */
static int64_t read_number(struct arena *arena, const char *controller, const char *path,
                           const char *file, size_t word)
{
	struct strv words = read_words(arena, controller, path, file);
	int64_t number = -1;

	if (word < words.count)
		text_to_int(words.items[word], &number);
	return number;
}

static int64_t read_pids(struct arena *arena, const char *path)
{
	return read_number(arena, "pids", path, "pids.max", 0);
}

static int64_t read_memory(struct arena *arena, const char *path)
{
	int64_t limit = read_number(arena, "memory", path, "memory.max", 0);

	return limit >= 0 ? limit : read_number(arena, "memory", path, "memory.limit_in_bytes", 0);
}

static int64_t read_millicpus(struct arena *arena, const char *path)
{
	int64_t quota = read_number(arena, "cpu", path, "cpu.max", 0);
	int64_t period = read_number(arena, "cpu", path, "cpu.max", 1);

	if (period < 0) {
		quota = read_number(arena, "cpu", path, "cpu.cfs_quota_us", 0);
		period = read_number(arena, "cpu", path, "cpu.cfs_period_us", 0);
	}
	return quota < 0 || period <= 0 ? -1 : quota * 1000 / period;
}

/* A cgroup's limit binds all below it; under systemd, crun's process is below the one it sets. */
static int64_t tightest(struct arena *arena, const char **path,
                        int64_t (*read)(struct arena *, const char *))
{
	int64_t least = -1;

	for (const char *at = *path; at && at[0] == '/';
	     at = at[1] ? path_parent(arena, at) : NULL) {
		int64_t limit = read(arena, at);

		if (limit >= 0 && (least < 0 || limit < least)) {
			least = limit;
			*path = at;
		}
	}
	return least;
}

bool cgroups_read_pids(struct arena *arena, const struct strv *cgroups, int64_t *limit,
                       int64_t *used, struct error *err)
{
	const char *path = cgroups_path(arena, cgroups, "pids");

	(void)err;

	int64_t own = path ? read_number(arena, "pids", path, "pids.current", 0) : -1;
	int64_t least = tightest(arena, &path, read_pids);

	*limit = least < 0 ? 0 : least;
	/* A cgroup below the container's may have no controller of its own. */
	*used = own < 0 && path ? read_number(arena, "pids", path, "pids.current", 0) : own;
	return true;
}

static const struct check {
	const char *controller, *unit;
	size_t offset; /* In struct cgroup_limits. */
	int64_t (*read)(struct arena *, const char *);
} checks[] = {
	{ "pids", "processes", offsetof(struct cgroup_limits, pids), read_pids },
	{ "memory", "bytes of memory", offsetof(struct cgroup_limits, memory), read_memory },
	{ "cpu", "thousandths of a CPU", offsetof(struct cgroup_limits, millicpus),
	  read_millicpus },
};

static int64_t limit_of(const struct cgroup_limits *limits, const struct check *check)
{
	return *(const int64_t *)((const char *)limits + check->offset);
}

bool cgroups_check(struct arena *arena, const struct strv *cgroups,
                   const struct cgroup_limits *limits, struct error *err)
{
	for (size_t i = 0; i < LENGTH(checks); i++) {
		const char *path = cgroups_path(arena, cgroups, checks[i].controller);
		int64_t limit = limit_of(limits, &checks[i]);
		int64_t found = limit ? tightest(arena, &path, checks[i].read) : 0;

		if (found < 0 || found > limit)
			return error_set(
			        err,
			        "the container's cgroup does not hold it to %" PRId64
			        " %s; enable the %s controller, and let the engine manage cgroups "
			        "(a rootless one needs a systemd user session with it delegated)",
			        limit, checks[i].unit, checks[i].controller);
	}
	return true;
}

/* The nearest cgroup, from `path` up, whose name matches one of the globs. */
static const char *find_above(struct arena *arena, const char *path, const struct strv *names)
{
	for (; path && path[0] == '/' && path[1]; path = path_parent(arena, path))
		if (strv_matches(names, path_base(path)))
			return path;
	return NULL;
}

/* The runtime would fail by itself, but over a missing file, and with no word of the remedy. */
bool cgroups_check_delegated(struct arena *arena, const struct cgroup_limits *limits,
                             struct error *err)
{
	struct strv own;
	struct buffer text;
	struct error ignored;

	if (!cgroups_of(arena, &(struct process){ .pid = getpid() }, &own, &ignored))
		return true;

	const char *manager = find_above(arena, cgroups_path(arena, &own, "pids"),
	                                 &(struct strv)STRV("user@*.service"));

	if (!manager ||
	    !file_read(arena, arena_printf(arena, "/sys/fs/cgroup%s/cgroup.controllers", manager),
	               4096, &text, &ignored))
		return true;

	struct strv delegated = strv_split(arena, text.data, " \n");

	for (size_t i = 0; i < LENGTH(checks); i++)
		if (limit_of(limits, &checks[i]) && !strv_has(&delegated, checks[i].controller))
			return error_refuse(
			        err, "cgroup",
			        "systemd has not given %s the %s controller; add it to "
			        "Delegate= in a drop-in for user@.service, and log in again",
			        path_base(manager), checks[i].controller);
	return true;
}

/* It must really be our cgroup: in a cgroup namespace, the mount may show another tree. */
static void *move_in_place(void *unused)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct process self = { .pid = getpid() };
	struct strv own = { 0 };
	struct buffer members;
	struct error ignored;

	cgroups_of(arena, &self, &own, &ignored);

	const char *path = cgroups_path(arena, &own, "pids");
	const char *file = path ? file_in(arena, "pids", path, "cgroup.procs") : NULL;

	if (!file || !file_read(arena, file, 1 << 20, &members, &ignored) ||
	    !strstr(arena_printf(arena, "\n%s", members.data),
	            arena_printf(arena, "\n%" PRId64 "\n", self.pid)))
		return unused;

	AUTO_CLOSE int fd = open(file, O_WRONLY | O_CLOEXEC);

	file_write_all(fd, "0", 1);
	return unused;
}

/*
 * The first move between cgroups after a pause waits for an RCU grace period, some 10 ms,
 * and the next ones do not. So we "move" to where we are, and the wait passes while the
 * runtime starts.
 */
void cgroups_warm_up(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	/* Signals are for the main thread, which passes them on. */
	sigfillset(&all);
	pthread_attr_init(&attributes);
	if (pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
	    pthread_create(&thread, &attributes, move_in_place, NULL) == 0)
		pthread_detach(thread);
	pthread_attr_destroy(&attributes);
}

/* The kubelet names it podUID, or kubepods-QOS-podUID.slice. */
static const char *find_pod(struct arena *arena, const char *path)
{
	const struct strv names =
	        STRV("pod?*-*", "pod????????????????????????????????", "*-pod?*.slice");

	return find_above(arena, path, &names);
}

static void write_pids(const char *path, int64_t cap)
{
	struct cgroup *group = cgroup_new_cgroup(path);
	struct cgroup_controller *pids = group ? cgroup_add_controller(group, "pids") : NULL;

	if (pids && cgroup_add_value_int64(pids, "pids.max", cap) == 0)
		cgroup_modify_cgroup(group);
	cgroup_free(&group);
}

/* systemd puts a slice's files back to what it knows at every reload, so it has to be told.
 */
static bool tell_systemd(struct arena *arena, const char *slice, int64_t cap, struct error *err)
{
	struct strv argv = STRV(access("/usr/bin/systemctl", X_OK) == 0 ? "/usr/bin/systemctl"
	                                                                : "/bin/systemctl",
	                        "set-property", "--runtime", "--", slice,
	                        arena_printf(arena, "TasksMax=%" PRId64, cap));
	struct buffer output, errors;
	int status = spawn_wait(
	        arena, &(struct spawn){ &argv, SYSTEMCTL_TIMEOUT_MS, &output, &errors }, err);

	if (status > 0)
		error_set(err, "systemctl could not cap %s: %.300s", slice, errors.data);
	return status == 0;
}

bool cgroups_cap_pod(struct arena *arena, const struct strv *cgroups, int64_t cap,
                     struct error *err)
{
	const char *pod = find_pod(arena, cgroups_path(arena, cgroups, "pids"));

	if (!pod)
		return error_set(err,
		                 "the pod has no cgroup of its own to cap; turn on the kubelet's "
		                 "cgroupsPerQOS, or set the tier's pod_pids to 0");

	int64_t limit = read_pids(arena, pod);

	if (limit >= 0 && limit <= cap)
		return true;
	if (!start_library(err))
		return false;
	if (!text_ends(pod, ".slice") || access("/run/systemd/system", F_OK) < 0)
		write_pids(pod, cap);
	else if (!tell_systemd(arena, path_base(pod), cap, err))
		return false;
	return read_pids(arena, pod) == cap ||
	       error_set(err, "the pod's cgroup %s did not take a limit of %" PRId64 " processes",
	                 pod, cap);
}

/* A helper, such as gVisor's gofer, outlives the container's process by a moment. */
static bool remove_when_empty(const char *path, int *patience_ms)
{
	for (; rmdir(path) < 0; *patience_ms -= REMOVE_POLL_MS) {
		if (errno != EBUSY || *patience_ms <= 0)
			return false;
		usleep(REMOVE_POLL_MS * 1000);
	}
	return true;
}

void cgroups_remove(struct arena *arena, const struct strv *cgroups, const char *id)
{
	int patience_ms = REMOVE_TIMEOUT_MS;
	const char *controllers;

	strv_each(line, cgroups) {
		const char *path = split_line(arena, line, &controllers);
		const char *name = text_after(controllers, "name=");

		if (!path || !strstr(path_base(path), id))
			continue;
		if (!remove_when_empty(arena_printf(arena, USUAL_MOUNT "/%s%s",
		                                    name ? name : controllers, path),
		                       &patience_ms) &&
		    !*controllers)
			remove_when_empty(arena_printf(arena, USUAL_MOUNT "/unified%s", path),
			                  &patience_ms);
	}
}
