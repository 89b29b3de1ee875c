#include "host/namespace.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/text.h"

static bool is_in(const char *process, const char *name, const struct stat *namespace)
{
	char path[320];
	struct stat own;

	snprintf(path, sizeof(path), "/proc/%s/ns/%s", process, name);
	return stat(path, &own) == 0 && own.st_dev == namespace->st_dev &&
	       own.st_ino == namespace->st_ino;
}

bool namespace_is_hosts(const char *type, const struct stat *namespace)
{
	const char *name = text_is(type, "network") ? "net" : text_is(type, "mount") ? "mnt" : type;

	return is_in("self", name, namespace) || is_in("1", name, namespace);
}

/*
 * An engine's own helpers pass through while they set it up, and share both our PID and our mount
 * namespace. A gVisor sandbox, or a container with the host's PIDs, shares the first alone.
 */
bool namespace_network_in_use(const struct stat *namespace)
{
	struct stat our_pids, our_mounts;

	if (stat("/proc/self/ns/pid", &our_pids) < 0 || stat("/proc/self/ns/mnt", &our_mounts) < 0)
		return true;

	DIR *proc = opendir("/proc");
	bool used = false;

	if (!proc)
		return true;
	for (const struct dirent *entry; !used && (entry = readdir(proc));)
		used = isdigit((unsigned char)entry->d_name[0]) &&
		       is_in(entry->d_name, "net", namespace) &&
		       !(is_in(entry->d_name, "pid", &our_pids) &&
		         is_in(entry->d_name, "mnt", &our_mounts));
	closedir(proc);
	return used;
}

struct visit {
	int namespace;
	bool (*work)(void *context, struct error *err);
	void *context;
	struct error *err;
	bool done;
};

static void *make_visit(void *argument)
{
	struct visit *visit = argument;

	if (setns(visit->namespace, CLONE_NEWNET) < 0)
		error_errno(visit->err, "cannot enter the container's network namespace");
	else
		visit->done = visit->work(visit->context, visit->err);
	return NULL;
}

/* In a thread that then ends, because a rootless caller could not come back. */
bool namespace_run_in_network(const char *path, bool (*work)(void *context, struct error *err),
                              void *context, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct visit visit = { fd, work, context, err, false };
	struct stat namespace, ours;
	pthread_t thread;

	if (fd < 0 || fstat(fd, &namespace) < 0 || stat("/proc/self/ns/net", &ours) < 0)
		return error_errno(err, "cannot open the container's network namespace");
	if (namespace.st_ino == ours.st_ino || namespace_is_hosts("network", &namespace))
		return error_set(err, "the container is in the host's network namespace");

	errno = pthread_create(&thread, NULL, make_visit, &visit);
	if (errno)
		return error_errno(err, "cannot start a thread");
	pthread_join(thread, NULL);
	return visit.done;
}

bool namespace_interfaces(struct arena *arena, struct strv *names, struct error *err)
{
	struct if_nameindex *all = if_nameindex();

	if (!all)
		return error_errno(err, "cannot list the container's network interfaces");
	for (const struct if_nameindex *interface = all; interface->if_index; interface++)
		if (!text_is(interface->if_name, "lo"))
			strv_add(arena, names, arena_strdup(arena, interface->if_name));
	if_freenameindex(all);
	return true;
}

bool namespace_copy_mounts(void)
{
	return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}
