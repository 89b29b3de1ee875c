/*
 * Minds an exec. runsc's own `exec --detach` leaves the process running when the engine kills the
 * PID that it was given, so each probe that timed out would use up a part of the process limit.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libexec/standin/standin.h"

/* With the terminal as its own, runsc passes Ctrl-C and the like on by itself. */
static _Noreturn void run_exec(const struct minder *minder, const struct strv *flags, int report)
{
	struct strv argv = minder_command(minder, "exec");
	struct error err;
	sigset_t none;

	strv_add_all(minder->arena, &argv, "--internal-pid-file",
	             file_fd_link(minder->arena, report), NULL);
	strv_each(flag, flags)
		strv_add(minder->arena, &argv, flag);
	setsid();
	if (isatty(STDIN_FILENO))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	sigemptyset(&none);
	if (sigprocmask(SIG_SETMASK, &none, NULL) == 0 && fcntl(report, F_SETFD, 0) == 0)
		spawn_exec(&argv, &err);
	_exit(STANDIN_FAILED);
}

int exec_mind(struct minder *minder, const struct strv *flags)
{
	char guest_pid[16] = "";
	int report[2];

	fcntl(minder->link, F_SETFD, FD_CLOEXEC);

	pid_t child = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;

	if (child < 0)
		return STANDIN_FAILED;
	if (child == 0)
		run_exec(minder, flags, report[1]);
	descriptors_release(minder->link, report[0]);

	AUTO_CLOSE int reader = report[0];

	if (read(reader, guest_pid, sizeof(guest_pid) - 1) <= 0)
		return STANDIN_FAILED;
	minder->guest_pid = arena_strdup(minder->arena, guest_pid);
	standin_send(minder->link, 0);
	return minder_follow(minder, child);
}
