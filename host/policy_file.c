/* Reading the policy, if nobody but root and the caller could have put it there. */
#include "host/node.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

#define POLICY_MAX_SIZE (1 << 20)
#define MAX_LINKS 40

static bool check_writers(const struct stat *status, const char *path, struct error *err)
{
	bool sticky = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX);

	if (status->st_uid != geteuid() && status->st_uid != 0 && status->st_uid != node_root_uid())
		return error_advise(err, "give it to root",
		                    "%s belongs to uid %u, who could rewrite the policy", path,
		                    status->st_uid);
	if ((status->st_mode & (S_IWGRP | S_IWOTH)) && !sticky && !S_ISLNK(status->st_mode))
		return error_advise(err, "run chmod go-w on it",
		                    "%s is writable by its group or by others", path);
	return true;
}

/*
 * Every folder and link from / on, since whoever can replace one chooses the policy. Stops at what
 * is missing, and at a descriptor of the caller's, such as /dev/stdin leads to.
 */
static bool check_way(struct arena *arena, const char *path, struct error *err)
{
	const char *here = path[0] == '/' ? "/" : file_resolve(arena, ".");
	char *rest = here ? path_from(arena, here, path) : NULL;
	int links = 0;

	if (!rest)
		return error_errno(err, "cannot find the policy %s", path);
	here = "/";
	for (const char *name; (name = strsep(&rest, "/"));) {
		const char *next = path_clean(arena, path_from(arena, here, *name ? name : "."));
		char target[PATH_MAX] = "";
		struct stat status;

		if (lstat(next, &status) < 0)
			return errno == ENOENT ||
			       error_errno(err, "cannot read the policy %s", path);
		if (!rest && fnmatch("/proc/*/fd/*", next, FNM_PATHNAME) == 0)
			return true;
		if (!check_writers(&status, next, err))
			return false;
		if (!S_ISLNK(status.st_mode)) {
			here = next;
			continue;
		}
		if (++links > MAX_LINKS || readlink(next, target, sizeof(target) - 1) < 0)
			return error_set(err, "cannot follow the symlinks of the policy %s", path);
		here = target[0] == '/' ? "/" : here;
		rest = rest ? arena_printf(arena, "%s/%s", target, rest)
		            : arena_strdup(arena, target);
	}
	return true;
}

static bool read_policy(struct arena *arena, const char *path, struct buffer *text,
                        struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return error_errno(err, "cannot read the policy %s", path);
	if (!S_ISREG(file.st_mode))
		return error_set(err, "the policy %s is not a regular file", path);
	return check_writers(&file, path, err) &&
	       file_read_fd(arena, fd, path, POLICY_MAX_SIZE, text, err);
}

struct policy *node_load_policy(struct arena *arena, const char *path, runtime_catalog *catalog,
                                struct error *err)
{
	struct policy *policy = NULL;
	struct buffer text;
	struct stat link;

	if (!check_way(arena, path ? path : NODE_POLICY_PATH, err)) {
		error_rule(err, "bad-policy");
		return NULL;
	}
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
