#include "host/stage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "host/namespace.h"
#include "host/node.h"

static bool enter(struct stage *stage, struct error *err)
{
	if (stage->directory)
		return true;

	const char *directory = node_make_directory(stage->arena, "stage", 0711, err);

	if (!directory)
		return false;

	/* It stays open for as long as we live. */
	int origin = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);

	stage->origin = arena_printf(stage->arena, "/proc/%d/fd/%d", getpid(), origin);
	if (origin < 0 || !namespace_copy_mounts() ||
	    mount("runtier", directory, "tmpfs", MS_NOSUID | MS_NODEV, "mode=711") < 0)
		return error_errno(
		        err,
		        "cannot make a mount namespace, which needs root or a rootless engine");
	stage->directory = directory;
	return true;
}

/* A new, empty file or directory on the stage. */
static const char *make_place(struct stage *stage, mode_t type, struct error *err)
{
	const char *path = arena_printf(stage->arena, "%s/%u", stage->directory, stage->used++);

	if ((S_ISDIR(type) ? mkdir(path, 0700) : mknod(path, S_IFREG | 0600, 0)) == 0)
		return path;
	error_errno(err, "cannot make %s", path);
	return NULL;
}

bool stage_file(struct stage *stage, const char *path, struct buffer content, struct error *err)
{
	const char *place = enter(stage, err) ? make_place(stage, S_IFREG, err) : NULL;

	if (!place)
		return false;

	AUTO_CLOSE int fd = open(place, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || !file_write_all(fd, content.data, content.size) ||
	    mount(place, path, NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot stage %s", path);
	return true;
}

static bool pin(struct stage *stage, const struct plan *plan, const struct bind_fact *bind,
                struct error *err)
{
	if (!enter(stage, err))
		return false;

	AUTO_CLOSE int fd = open(bind->path, O_PATH | O_CLOEXEC);
	unsigned long flags =
	        MS_BIND | (!bind->mount || spec_mount_has(bind->mount, "rbind") ? MS_REC : 0);
	struct stat now;

	/* The path as well, since a new file can be given the inode of one that was removed. */
	if (fd < 0 || fstat(fd, &now) < 0 || now.st_dev != bind->device ||
	    now.st_ino != bind->inode || (now.st_mode & S_IFMT) != (bind->mode & S_IFMT) ||
	    !text_is(file_fd_path(stage->arena, fd), bind->path))
		return error_refuse(err, "host-path", "try again",
		                    "the bind source %s changed while it was checked", bind->path);

	/* runc goes to the root's path for an exec, so that place is there outside the stage too.
	 */
	const char *place = bind->mount ? make_place(stage, now.st_mode, err)
	                                : node_make_directory(stage->arena, "root", 0711, err);

	if (!place)
		return false;
	if (mount(file_fd_link(stage->arena, fd), place, NULL, flags, NULL) < 0)
		return error_errno(err, "cannot pin the bind source %s", bind->path);
	if (bind->mount)
		json_set_text(bind->mount, "source", place);
	else
		json_set_text(plan->document, "root.path", place);
	return true;
}

/* runc 1.1 gives a tmpfs the mode of the directory under it, so that must suit its owner too. */
static bool is_bare(int directory)
{
	struct stat status;
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	int count = 0;

	if (!entries) {
		file_close(&fd);
		return false;
	}
	while (count <= 2 && readdir(entries))
		count++;
	closedir(entries);
	return count == 2 && fstat(directory, &status) == 0 &&
	       (status.st_mode & S_IRWXU) == S_IRWXU;
}

static int64_t option_number(const struct json *mount, const char *prefix, int base)
{
	const char *value = spec_mount_value(mount, prefix);

	return value ? strtoll(value, NULL, base) : 0;
}

/* The top of the upper layer gives the overlay its owner and mode. */
static bool make_layers(const struct plan *plan, const struct json *writable, const char *place)
{
	struct arena *arena = plan->arena;
	const char *upper = arena_printf(arena, "%s/upper", place);
	const char *options = arena_printf(arena, "mode=711,size=%s,nr_inodes=%s",
	                                   spec_mount_value(writable, "size="),
	                                   spec_mount_value(writable, "nr_inodes="));
	int64_t uid =
	        spec_host_id(plan->document, "uidMappings", option_number(writable, "uid=", 10));
	int64_t gid =
	        spec_host_id(plan->document, "gidMappings", option_number(writable, "gid=", 10));

	return mount("runtier", place, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0 &&
	       mkdir(upper, 0700) == 0 && chown(upper, (uid_t)uid, (gid_t)gid) == 0 &&
	       chmod(upper, (mode_t)option_number(writable, "mode=", 8) & 01777) == 0 &&
	       mkdir(arena_printf(arena, "%s/work", place), 0700) == 0 &&
	       mkdir(arena_printf(arena, "%s/merged", place), 0700) == 0;
}

static bool overlay(struct stage *stage, const struct plan *plan, struct json *writable, int lower,
                    struct error *err)
{
	const struct strv bind = STRV("bind", "nosuid", "nodev", "rw");
	const char *label = json_get_text(plan->document, "linux.mountLabel");
	const char *place = make_place(stage, S_IFDIR, err);

	if (!place)
		return false;

	const char *merged = arena_printf(stage->arena, "%s/merged", place);
	const char *options =
	        arena_printf(stage->arena, "lowerdir=%s,upperdir=%s/upper,workdir=%s/work%s%s",
	                     file_fd_link(stage->arena, lower), place, place,
	                     plan->facts->rootless ? ",userxattr" : "",
	                     label && *label && !strchr(label, '"')
	                             ? arena_printf(stage->arena, ",context=\"%s\"", label)
	                             : "");

	if (!make_layers(plan, writable, place) ||
	    mount("runtier", merged, "overlay", MS_NOSUID | MS_NODEV, options) < 0)
		return error_errno(err, "cannot put an overlay on the image's %s",
		                   spec_mount_destination(writable));
	json_set_text(writable, "type", "bind");
	json_set_text(writable, "source", merged);
	json_set(writable, "options", json_from_strv(stage->arena, &bind));
	return true;
}

/* runsc ignores tmpcopyup, and runc would copy out of a hostile image as root. */
static bool keep_image_files(struct stage *stage, const struct plan *plan, struct json *writable,
                             struct error *err)
{
	const char *place = spec_mount_destination(writable);
	const char *rootfs = path_from(stage->arena, plan->facts->bundle,
	                               json_get_text(plan->document, "root.path"));

	spec_mount_drop(writable, "tmpcopyup");
	if (!enter(stage, err))
		return false;

	AUTO_CLOSE int root = open(rootfs, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int lower = root < 0 ? -1 : file_open_in(root, place, O_PATH | O_DIRECTORY);

	if (lower < 0)
		return errno == ENOENT || error_errno(err, "cannot open the image's %s", place);
	if (!text_is(file_path_in(stage->arena, root, lower), place))
		return error_refuse(err, "writable", "try again",
		                    "the image's %s changed while it was checked", place);
	return is_bare(lower) || overlay(stage, plan, writable, lower, err);
}

bool stage_mounts(struct stage *stage, const struct plan *plan, struct error *err)
{
	bool judged = !tier_allows_any(&plan->tier->allow.host_paths);

	if (judged && !pin(stage, plan, &plan->facts->root, err))
		return false;
	array_each(bind, &plan->facts->binds)
		if (judged && !pin(stage, plan, bind, err))
			return false;
	json_each(mount, json_get(plan->document, "mounts"))
		if (plan_is_writable_mount(mount) && spec_mount_has(mount, "tmpcopyup") &&
		    spec_mount_value(mount, "size=") && spec_mount_value(mount, "nr_inodes=") &&
		    !keep_image_files(stage, plan, mount, err))
			return false;
	return true;
}
