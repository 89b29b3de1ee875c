/* Where the writable paths lead in an image that may be hostile. */
#include "host/survey/survey.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

#define MAX_SYMLINKS 40
#define MAX_STEPS 256
#define MAX_PASSWD_SIZE (1 << 20)

struct walk {
	struct arena *arena;
	const char *rootfs;
	int64_t uid, gid; /* The final user's, on the host. */
};

static bool can_enter(const struct walk *walk, const struct stat *directory)
{
	if (directory->st_uid == walk->uid)
		return directory->st_mode & S_IXUSR;
	return directory->st_mode & (directory->st_gid == walk->gid ? S_IXGRP : S_IXOTH);
}

/* One component at a time, as the runtime will, so that no symlink leads out of the image. */
static bool resolve(const struct walk *walk, struct image_fact *fact, struct error *err)
{
	char *rest = arena_strdup(walk->arena, fact->asked);
	int links = 0, steps = 0;

	for (const char *name; (name = strsep(&rest, "/"));) {
		if (steps++ == MAX_STEPS)
			return error_set(err, "%.200s is too deep in the image", fact->asked);

		const char *next = path_clean(
		        walk->arena, path_from(walk->arena, fact->path, *name ? name : "."));
		const char *on_host = arena_printf(walk->arena, "%s%s", walk->rootfs, next);
		char target[PATH_MAX] = "";
		struct stat status;

		if (lstat(on_host, &status) < 0) {
			if (errno != ENOENT && errno != ENOTDIR)
				return error_errno(err, "cannot examine %.200s in the image", next);
			fact->path = next;
		} else if (!S_ISLNK(status.st_mode)) {
			fact->path = next;
			fact->not_directory |= !S_ISDIR(status.st_mode);
			fact->closed |= next[1] && !can_enter(walk, &status);
		} else if (links++ == MAX_SYMLINKS ||
		           readlink(on_host, target, sizeof(target) - 1) < 0) {
			return error_set(err, "cannot follow the symlinks of %.200s in the image",
			                 fact->asked);
		} else {
			fact->path = target[0] == '/' ? "/" : fact->path;
			rest = arena_printf(walk->arena, "%s/%s", target, rest ? rest : "");
		}
	}
	return true;
}

/* The host's path of a file in the image, and its status; or NULL. */
static const char *locate(const struct walk *walk, const char *path, struct stat *status)
{
	struct image_fact fact = { .asked = path, .path = "/" };
	struct error ignored;

	if (strlen(path) >= PATH_MAX || !resolve(walk, &fact, &ignored))
		return NULL;

	const char *on_host = arena_printf(walk->arena, "%s%s", walk->rootfs, fact.path);

	return lstat(on_host, status) == 0 ? on_host : NULL;
}

/* Docker leaves HOME to the runtime, which looks it up like this. It counts if the user owns it. */
static const char *find_home(const struct walk *walk, int64_t uid)
{
	enum {
		UID = 2,
		HOME = 5
	};
	struct stat status;
	const char *passwd = locate(walk, "/etc/passwd", &status);
	struct buffer text;
	struct error ignored;

	if (!passwd || !S_ISREG(status.st_mode) ||
	    !file_read(walk->arena, passwd, MAX_PASSWD_SIZE, &text, &ignored))
		return NULL;
	for (char *line; (line = strsep(&text.data, "\n"));) {
		const char *fields[HOME + 1];
		int64_t listed;

		for (size_t i = 0; i < LENGTH(fields); i++)
			fields[i] = strsep(&line, ":");
		if (!fields[HOME] || !text_to_int(fields[UID], &listed) || listed != uid)
			continue;

		bool owned = locate(walk, fields[HOME], &status) && status.st_uid == walk->uid;

		return owned && text_is_utf8(fields[HOME]) ? fields[HOME] : NULL;
	}
	return NULL;
}

bool survey_image(const struct survey *survey, struct facts *facts, struct error *err)
{
	const struct json *spec = survey->spec, *process = json_get(spec, "process");
	struct strv paths = plan_image_paths(survey->arena, spec, survey->tier);
	int64_t asked_uid = json_get_int(process, "user.uid", 0);
	struct walk walk = {
		survey->arena,
		facts->rootfs,
		spec_host_id(spec, "uidMappings", plan_final_uid(process, survey->tier)),
		spec_host_id(spec, "gidMappings", plan_final_gid(process, survey->tier)),
	};

	if (paths.count && asked_uid != 0 && !spec_env(process, "HOME"))
		facts->image_home = find_home(&walk, asked_uid);
	if (facts->image_home)
		strv_add(survey->arena, &paths, facts->image_home);
	strv_each(path, &paths) {
		struct image_fact fact = { .asked = path, .path = "/" };

		if (strlen(path) >= PATH_MAX)
			continue;
		if (!resolve(&walk, &fact, err))
			return false;
		array_push(survey->arena, &facts->image, fact);
	}
	return true;
}
