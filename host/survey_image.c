/* Where the writable paths lead in an image that may be hostile. */
#include "host/survey.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

#define MAX_SYMLINKS 40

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
	int links = 0;

	for (const char *name; (name = strsep(&rest, "/"));) {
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

bool survey_image(const struct survey *survey, struct facts *facts, struct error *err)
{
	const struct json *process = json_get(survey->spec, "process");
	struct strv paths = plan_image_paths(survey->arena, survey->spec, survey->tier);

	strv_each(path, &paths) {
		/* Symlinks can make a walk long, so its memory goes when it ends. */
		AUTO_ARENA struct arena *scratch = arena_new();
		struct walk walk = {
			scratch,
			facts->rootfs,
			spec_host_id(survey->spec, "uidMappings",
			             plan_final_uid(process, survey->tier)),
			spec_host_id(survey->spec, "gidMappings",
			             plan_final_gid(process, survey->tier)),
		};
		struct image_fact fact = { .asked = path, .path = "/" };

		if (strlen(path) >= PATH_MAX)
			continue;
		if (!resolve(&walk, &fact, err))
			return false;
		fact.path = arena_strdup(survey->arena, fact.path);
		array_push(survey->arena, &facts->image, fact);
	}
	return true;
}
