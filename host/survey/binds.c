/* What each bind mount's source really is. */
#include "host/survey/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "engine/engine.h"
#include "host/survey/mounts.h"
#include "policy/paths.h"

struct binds_survey {
	struct arena *arena;
	struct mount_table mounts;
	bool sockets_read;
	struct strv sockets; /* Engines' sockets that are in use. */
};

/* Whether a failed look-up means that nothing is there for us. Any other error is no answer. */
static bool is_absent(void)
{
	return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
}

static bool read_engine_sockets(struct binds_survey *s, struct error *err)
{
	struct buffer text;

	if (s->sockets_read)
		return true;
	if (!file_read(s->arena, "/proc/net/unix", 64 << 20, &text, err))
		return false;
	for (const char *line; (line = strsep(&text.data, "\n"));) {
		const char *path = strstr(line, " /");

		if (!path || !engine_may_be_socket(path_base(path)))
			continue;

		/* One that does not resolve counts by the name that it was bound to. */
		const char *resolved = file_resolve(s->arena, ++path);

		if (resolved || !is_absent())
			strv_add_once(s->arena, &s->sockets, resolved ? resolved : path);
	}
	s->sockets_read = true;
	return true;
}

static bool find_engine_socket(struct binds_survey *s, int directory, struct bind_fact *bind,
                               struct error *err)
{
	struct stat status;

	if (!read_engine_sockets(s, err))
		return false;
	strv_each(socket, &s->sockets) {
		if (path_within(socket, bind->path))
			bind->engine_socket = socket;
		strv_each(alias, &bind->aliases)
			if (path_within(socket, alias))
				bind->engine_socket = socket;
	}
	/* An engine that is stopped, or in another network namespace, is not in that list. */
	engines_each(engine)
		strv_each(name, &engine->sockets) {
			bool there = fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

			if (!there && !is_absent())
				return error_errno(err, "cannot examine the bind source %s",
				                   bind->path);
			if (there && S_ISSOCK(status.st_mode))
				bind->engine_socket = path_from(s->arena, bind->path, name);
		}
	return true;
}

/* Everything is read from one descriptor, so that all of it is about the same file. */
static bool examine(struct binds_survey *s, const char *source, struct bind_fact *bind,
                    struct error *err)
{
	AUTO_CLOSE int fd = open(source, O_PATH | O_CLOEXEC);
	struct statx mount;
	struct stat status;

	if (fd < 0)
		return true;

	const char *path = file_fd_path(s->arena, fd);

	if (!path || fstat(fd, &status) < 0 ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &mount) < 0)
		return error_errno(err, "cannot examine the bind source %s", source);
	if (!(mount.stx_mask & STATX_MNT_ID))
		return error_advise(err, "use Linux 5.8 or later",
		                    "this kernel does not say which mount %s is on", source);
	if (!s->mounts.count && !mounts_read(s->arena, &s->mounts, err))
		return false;

	/* A link in /proc can lead to a file that is on no mount of ours, and so cannot be judged.
	 */
	if (!mounts_aliases(s->arena, &s->mounts, arena_printf(s->arena, "%llu", mount.stx_mnt_id),
	                    path, spec_mount_has(bind->mount, "rbind"), &bind->aliases))
		return true;
	bind->found = true;
	bind->path = path;
	bind->mode = status.st_mode;
	bind->device = status.st_dev;
	bind->special_device = status.st_rdev;
	bind->inode = status.st_ino;
	return !S_ISDIR(status.st_mode) || find_engine_socket(s, fd, bind, err);
}

bool survey_binds(const struct survey *survey, struct facts *facts, struct error *err)
{
	struct binds_survey s = { .arena = survey->arena };

	json_each(mount, json_get(survey->spec, "mounts")) {
		if (!spec_mount_is_bind(mount))
			continue;

		const char *given = json_get_text(mount, "source");
		const char *source = path_from(s.arena, facts->local ? survey->bundle : "/bundle",
		                               given ? given : "");
		struct bind_fact bind = { .mount = mount, .path = path_clean(s.arena, source) };

		if (facts->local && !examine(&s, source, &bind, err))
			return false;
		array_push(s.arena, &facts->binds, bind);
	}
	return true;
}
