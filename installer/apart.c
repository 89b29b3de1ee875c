#include "installer/apart.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/spawn.h"
#include "host/cgroup/cgroup.h"

#define OUTPUT_LIMIT (16 << 20)

static bool leave_pod(struct arena *arena, struct error *err)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct strv cgroups = { 0 };

	/* containerd takes a container for ended only once its log has been closed. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (dup2(null, fd) < 0)
			return error_errno(err, "cannot let go of the pod's log");
	if (setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		return error_errno(err, "cannot leave the pod's processes");
	if (!cgroups_of(arena, &(struct process){ .pid = 1 }, &cgroups, err))
		return false;
	/* A hierarchy that is not mounted here is not one by which the pod is killed. */
	strv_each(line, &cgroups)
		if (access(cgroups_folder(arena, line), F_OK) == 0 &&
		    !cgroups_move(arena, line, getpid(), err))
			return false;
	return true;
}

static _Noreturn void run_child(struct arena *arena, const struct strv *argv, int timeout_ms,
                                int said)
{
	struct buffer output, errors;
	struct error err;

	if (!leave_pod(arena, &err) ||
	    spawn_wait(arena,
	               &(struct spawn){ argv, timeout_ms, .output = &output, .errors = &errors },
	               &err) < 0)
		dprintf(said, "%s", err.text);
	else
		dprintf(said, "%s", output.size ? output.data : errors.data);
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
	_exit(0);
}

bool apart_run(struct arena *arena, const struct strv *argv, int timeout_ms, struct buffer *said,
               struct error *err)
{
	AUTO_CLOSE int file = memfd_create("said", MFD_CLOEXEC);
	pid_t child = file < 0 ? -1 : fork();

	if (child == 0)
		run_child(arena, argv, timeout_ms, file);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) < 0 ||
	    lseek(file, 0, SEEK_SET) < 0)
		return error_errno(err, "cannot run %s", argv->items[0]);
	return file_read_fd(arena, file, "a program's output", OUTPUT_LIMIT, said, err);
}
