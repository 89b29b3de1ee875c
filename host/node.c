#include "host/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

#define POLICY_MAX_SIZE (1 << 20)

/* In a rootless engine's user namespace, the host's root shows as the overflow id. */
static uid_t root_uid(void)
{
	struct stat status;

	return stat("/run", &status) == 0 ? status.st_uid : 0;
}

bool node_is_rootless(void)
{
	return geteuid() != root_uid();
}

int64_t node_memory(void)
{
	return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

const char *node_state_directory(struct arena *arena, struct error *err)
{
	const char *runtime_directory = node_is_rootless() ? getenv("XDG_RUNTIME_DIR") : "/run";

	if (runtime_directory && runtime_directory[0] == '/')
		return path_from(arena, runtime_directory, "runtier");
	error_advise(err, "log in, or set it", "a rootless caller needs XDG_RUNTIME_DIR");
	return NULL;
}

const char *node_make_directory(struct arena *arena, const char *name, mode_t mode,
                                struct error *err)
{
	const char *state = node_state_directory(arena, err);

	if (!state)
		return NULL;

	const char *path = path_from(arena, state, name);
	/* The root of a container's user namespace must be able to reach the stage. */
	mode_t mask = umask(0);
	bool made =
	        file_make_directories(state, 0711, err) && file_make_directories(path, mode, err);

	umask(mask);
	return made ? path : NULL;
}

static bool check_writers(const struct stat *status, const char *path, struct error *err)
{
	bool sticky = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX);

	if (status->st_uid != geteuid() && status->st_uid != 0 && status->st_uid != root_uid())
		return error_advise(err, "give it to root",
		                    "%s belongs to uid %u, who could rewrite the policy", path,
		                    status->st_uid);
	if ((status->st_mode & (S_IWGRP | S_IWOTH)) && !sticky)
		return error_advise(err, "run chmod go-w on it",
		                    "%s is writable by its group or by others", path);
	return true;
}

static bool read_policy(struct arena *arena, const char *path, struct buffer *text,
                        struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const char *directory = path_parent(arena, path);
	struct stat file, parent;

	if (fd < 0 || fstat(fd, &file) < 0 || stat(directory, &parent) < 0)
		return error_errno(err, "cannot read the policy %s", path);
	if (!S_ISREG(file.st_mode))
		return error_set(err, "the policy %s is not a regular file", path);
	return check_writers(&file, path, err) && check_writers(&parent, directory, err) &&
	       file_read_fd(arena, fd, path, POLICY_MAX_SIZE, text, err);
}

struct policy *node_load_policy(struct arena *arena, const char *path, runtime_catalog *catalog,
                                struct error *err)
{
	struct policy *policy = NULL;
	struct buffer text;
	struct stat link;

	/* lstat, because a symlink that leads nowhere is a policy that does not load. */
	if (!path && lstat(NODE_POLICY_PATH, &link) < 0 && errno == ENOENT)
		return policy_parse(arena, NULL, catalog, err);
	if (!path)
		path = NODE_POLICY_PATH;

	if (read_policy(arena, path, &text, err)) {
		policy = policy_parse(arena, &text, catalog, err);
		if (policy)
			policy->path = path;
		else
			error_wrap(err, "%s", path);
	}
	if (!policy)
		error_rule(err, "bad-policy");
	return policy;
}
