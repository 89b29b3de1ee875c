#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "libexec/keeper/keeper.h"

/* Not the workloads' nobody, so that none of them can signal it. */
#define KEEPER_ID 65533

static const struct {
	__rlimit_resource_t resource;
	rlim_t most;
} limits[] = {
	{ RLIMIT_NPROC, 0 },
	{ RLIMIT_NOFILE, 16 },
	{ RLIMIT_DATA, 8 << 20 },
	{ RLIMIT_CORE, 0 },
};

static const int waiting_calls[] = {
	SCMP_SYS(poll),
	SCMP_SYS(ppoll),
	SCMP_SYS(read),
	SCMP_SYS(recvfrom),
	SCMP_SYS(sendto),
	SCMP_SYS(wait4),
	SCMP_SYS(pidfd_send_signal),
	SCMP_SYS(close),
	SCMP_SYS(write),
	SCMP_SYS(clock_gettime),
	SCMP_SYS(restart_syscall),
	SCMP_SYS(exit_group),
};

void shed_descriptors(const struct keeper *keeper, int keep, int keep_too)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	DIR *table = opendir("/proc/self/fd");
	struct dirent *entry;
	int64_t fd;

	for (int standard = 0; null >= 0 && standard <= STDERR_FILENO; standard++)
		dup2(null, standard);
	if (!table)
		return;
	while ((entry = readdir(table)))
		if (text_to_int(entry->d_name, &fd) && fd > STDERR_FILENO && fd != keeper->link &&
		    fd != keeper->signals && fd != keep && fd != keep_too && fd != dirfd(table))
			close((int)fd);
	closedir(table);
}

/*
 * Not the node's own mounts: `podman cp` takes the front's for the container's. Where the sandbox
 * has ended already, so will the keeper in a moment.
 */
bool shed_mounts(int sandbox, int more_namespaces, struct error *err)
{
	if ((sandbox >= 0 && setns(sandbox, CLONE_NEWNS | more_namespaces) == 0) || errno == ESRCH)
		return true;
	return error_errno(err, "the keeper cannot enter its sandbox's namespaces");
}

static bool shed_bounding_set(bool may_kill)
{
	for (cap_value_t capability = 0; capability < (cap_value_t)cap_max_bits(); capability++)
		if ((capability != CAP_KILL || !may_kill) && cap_drop_bound(capability) < 0)
			return false;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

static bool hold_only(bool may_kill)
{
	cap_t kept = arena_must(cap_from_text(may_kill ? "cap_kill=ep" : "="));
	bool held = cap_set_proc(kept) == 0;

	cap_free(kept);
	return held;
}

/* runsc tells a living sandbox from a dead one by signalling it, and it may be another user's. */
bool shed_capabilities(struct error *err)
{
	return (shed_bounding_set(true) && hold_only(true)) ||
	       error_errno(err, "the keeper cannot drop its capabilities");
}

/* A rootless engine's root is an ordinary user already, who may have no other id to take. */
static bool become_keeper(bool rootless)
{
	return (setgroups(0, NULL) == 0 && setgid(KEEPER_ID) == 0 && cap_setuid(KEEPER_ID) == 0) ||
	       rootless;
}

static bool set_limits(void)
{
	for (size_t i = 0; i < LENGTH(limits); i++)
		if (setrlimit(limits[i].resource,
		              &(struct rlimit){ limits[i].most, limits[i].most }) < 0)
			return false;
	return true;
}

static bool allow_only_waiting(void)
{
	scmp_filter_ctx filter = arena_must(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
	int result = 0;

	for (size_t i = 0; i < LENGTH(waiting_calls) && result == 0; i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, waiting_calls[i], 0);
	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result == 0;
}

bool shed_everything(const struct keeper *keeper, bool may_kill, struct error *err)
{
	if (!shed_bounding_set(may_kill) || !become_keeper(keeper->rootless) ||
	    !hold_only(may_kill))
		return error_errno(err, "the keeper cannot leave root");
	if (!set_limits())
		return error_errno(err, "the keeper cannot set its limits");
	return allow_only_waiting() ||
	       error_errno(err, "the keeper cannot filter its system calls");
}
