/* Where a process's cgroups are. */
#include "host/cgroup/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libcgroup.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define USUAL_MOUNT "/sys/fs/cgroup"
#define REMOVE_TIMEOUT_MS 5000
#define REMOVE_POLL_MS 10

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

/* The nearest cgroup, from `path` up, whose name matches one of the globs. */
const char *cgroups_find_above(struct arena *arena, const char *path, const struct strv *names)
{
	for (; path && path[0] == '/' && path[1]; path = path_parent(arena, path))
		if (strv_matches(names, path_base(path)))
			return path;
	return NULL;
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

const char *cgroups_file(struct arena *arena, const char *controller, const char *path,
                         const char *file)
{
	return arena_printf(arena, "%s%s/%s", find_mount(arena, controller), path, file);
}

const char *cgroups_folder(struct arena *arena, const char *line)
{
	const char *hierarchy;
	const char *path = split_line(arena, line, &hierarchy);

	if (text_after(hierarchy, "name="))
		hierarchy = text_after(hierarchy, "name=");
	else if (!*hierarchy && !is_mounted(USUAL_MOUNT, CGROUP2_SUPER_MAGIC))
		hierarchy = "unified";
	return arena_printf(arena, USUAL_MOUNT "/%s%s", hierarchy, path ? path : "/");
}

bool cgroups_move(struct arena *arena, const char *line, int64_t pid, struct error *err)
{
	const char *folder = cgroups_folder(arena, line);
	const char *text = arena_printf(arena, "%" PRId64, pid);

	mkdir(folder, 0755);

	AUTO_CLOSE int procs = open(path_from(arena, folder, "cgroup.procs"), O_WRONLY | O_CLOEXEC);

	return (procs >= 0 && file_write_all(procs, text, strlen(text))) ||
	       error_errno(err, "cannot move process %s to %s", text, folder);
}

const char *cgroups_freezer(struct arena *arena, const struct strv *cgroups)
{
	strv_each(line, cgroups)
		if (strstr(line, ":freezer:"))
			return path_from(arena, cgroups_folder(arena, line), "freezer.state");
	return NULL;
}

void cgroups_thaw(int freezer)
{
	if (freezer >= 0)
		file_write_all(freezer, "THAWED", strlen("THAWED"));
}

/* A helper, such as gVisor's gofer, outlives the container's process by a moment. */
void cgroups_remove(struct arena *arena, const struct strv *cgroups, const char *id)
{
	int patience_ms = REMOVE_TIMEOUT_MS;

	strv_each(line, cgroups) {
		const char *folder = cgroups_folder(arena, line);

		while (strstr(path_base(folder), id) && rmdir(folder) < 0 && errno == EBUSY &&
		       (patience_ms -= REMOVE_POLL_MS) > 0)
			usleep(REMOVE_POLL_MS * 1000);
	}
}
