/* What the minders of a container and of an exec share. They start with every signal blocked. */
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libexec/standin/standin.h"

#define KILL_TIMEOUT_MS 30000

struct strv minder_command(const struct minder *minder, const char *verb)
{
	struct strv argv = { 0 };

	strv_each(word, &minder->runsc)
		strv_add(minder->arena, &argv, word);
	strv_add(minder->arena, &argv, verb);
	return argv;
}

/* It fails where the process has just ended, which the caller learns from its child. */
static void signal_process(const struct minder *shared, int signal_number)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct minder minder = *shared;
	struct buffer ignored;
	struct error err;

	minder.arena = arena;

	struct strv argv = minder_command(&minder, "kill");

	if (minder.guest_pid)
		strv_add_all(arena, &argv, "--pid", minder.guest_pid, NULL);
	strv_add_all(arena, &argv, minder.id, arena_printf(arena, "%d", signal_number), NULL);
	spawn_wait(arena, &(struct spawn){ &argv, KILL_TIMEOUT_MS, &ignored, NULL }, &err);
}

static bool comes_from_terminal(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGCHLD;
}

int minder_follow(const struct minder *minder, pid_t child)
{
	struct signalfd_siginfo info;
	sigset_t all;
	int status = 0;

	sigfillset(&all);

	AUTO_CLOSE int signals = signalfd(-1, &all, SFD_CLOEXEC);
	struct pollfd watch[] = { { minder->link, POLLIN, 0 }, { signals, POLLIN, 0 } };

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (signals < 0 || poll(watch, LENGTH(watch), -1) < 0) {
			signal_process(minder, SIGKILL);
			return STANDIN_LOST;
		}
		if (watch[0].revents) {
			int signal_number = standin_receive(minder->link);

			if (signal_number < 0)
				watch[0].fd = -1;
			signal_process(minder, signal_number < 0 ? SIGKILL : signal_number);
		}
		if (watch[1].revents && read(signals, &info, sizeof(info)) == sizeof(info) &&
		    minder->control && comes_from_terminal(&info))
			control_signal_foreground(minder, (int)info.ssi_signo);
	}
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	signal_process(minder, SIGKILL);
	return STANDIN_LOST;
}
