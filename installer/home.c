#include "installer/home.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

static bool join(const char *path, struct error *err)
{
	AUTO_CLOSE int namespace = open(path, O_RDONLY | O_CLOEXEC);

	if (namespace >= 0 && setns(namespace, 0) == 0)
		return true;
	error_errno(err, "cannot enter %s", path);
	return error_remedy(err, "the pod must be privileged, and have hostPID");
}

bool home_enter(struct error *err)
{
	if (!text_is(BINDIR, HOME_CURRENT "/bin"))
		return error_advise(err, "use the one that \"make image\" builds",
		                    "this installer was not built for " HOME_FOLDER);
	return join("/proc/1/ns/cgroup", err) && join("/proc/1/ns/mnt", err);
}

static bool work_locked(bool (*work)(void *context, struct error *err), void *context,
                        struct error *err)
{
	if (!file_make_directories(HOME_FOLDER, 0755, err) ||
	    !file_make_directories(HOME_STATE, 0700, err))
		return false;

	AUTO_CLOSE int lock = open(HOME_STATE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return error_errno(err, "cannot lock " HOME_STATE);
	return work(context, err);
}

bool home_visit(bool (*work)(void *context, struct error *err), void *context, struct error *err)
{
	AUTO_CLOSE int pod = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);

	if (pod < 0)
		return error_errno(err, "cannot open the pod's mount namespace");
	if (!home_enter(err))
		return false;

	bool done = work_locked(work, context, err);

	if (setns(pod, CLONE_NEWNS) < 0)
		return error_errno(err, "cannot return to the pod's mount namespace");
	return done;
}

struct json *home_recall(struct arena *arena, const char *name)
{
	struct buffer text;
	struct error ignored;

	if (!file_read(arena, path_from(arena, HOME_STATE, name), JSON_MAX_SIZE, &text, &ignored))
		return NULL;
	return json_parse(arena, text, JSON_STRICT, &ignored);
}

bool home_note(const char *name, const struct json *note, struct error *err)
{
	return home_write(note->arena, path_from(note->arena, HOME_STATE, name),
	                  json_print(note, JSON_LINE).data, 0600, err);
}

void home_forget(struct arena *arena, const char *name)
{
	unlink(path_from(arena, HOME_STATE, name));
}

bool home_write(struct arena *arena, const char *path, const char *text, mode_t mode,
                struct error *err)
{
	struct buffer content = { arena_strdup(arena, text), strlen(text) };

	return file_make_directories(path_parent(arena, path), 0755, err) &&
	       file_replace(path, content, mode, FILE_DURABLE, err);
}
