/* The half that the engine sees. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "host/process.h"
#include "libexec/keeper/keeper.h"

/* Docker takes the network, and containerd a pod's IPC and UTS namespaces, from the pid it has. */
#define SANDBOX_NAMESPACES (CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS)

/* False if runtier or the minder has gone instead. */
static bool await_minder(const struct keeper *keeper, int runtier, struct keeper_report *report)
{
	struct pollfd watch[] = { { keeper->link, POLLIN, 0 }, { runtier, POLLIN, 0 } };

	return poll(watch, LENGTH(watch), -1) > 0 && !watch[1].revents &&
	       keeper_receive_report(keeper->link, report);
}

bool front_join(int sandbox, const char *outer, struct error *err)
{
	AUTO_CLOSE int network = outer ? open(outer, O_RDONLY | O_CLOEXEC) : -1;

	if (!shed_mounts(sandbox, SANDBOX_NAMESPACES, err))
		return false;
	return !outer || setns(network, CLONE_NEWNET) == 0 ||
	       error_errno(err, "the keeper cannot enter the container's network namespace");
}

static bool settle(const struct keeper *keeper, pid_t sandbox, int tripwire[2], struct error *err)
{
	bool owns = keeper->pid_file;

	if (owns && !tripwire_set(sandbox, tripwire, err))
		return false;

	AUTO_CLOSE int pidfd = process_open(sandbox);

	return (owns ? front_join(pidfd, keeper->outer, err) : shed_mounts(pidfd, 0, err)) &&
	       shed_everything(keeper->rootless, SHED_NO_CAPABILITY, err);
}

/* Returns the minder's last word, or -1 if it had none. */
static int relay(const struct keeper *keeper)
{
	struct pollfd watch[] = { { keeper->link, POLLIN, 0 }, { keeper->signals, POLLIN, 0 } };
	struct signalfd_siginfo info;

	while (poll(watch, LENGTH(watch), -1) > 0 && !watch[0].revents)
		if (read(keeper->signals, &info, sizeof(info)) == sizeof(info) &&
		    (info.ssi_signo != SIGCHLD || info.ssi_code <= 0))
			keeper_send(keeper->link, (int)info.ssi_signo);
	return keeper_receive(keeper->link);
}

/* The minder hears us hang up, and takes back what it has started. */
static int give_up(const struct keeper *keeper, int runtier, const struct keeper_report *report)
{
	shutdown(keeper->link, SHUT_WR);
	while (keeper_receive(keeper->link) >= 0)
		;
	children_end();
	keeper_send_report(runtier, report);
	return KEEPER_FAILED;
}

int front_run(struct keeper *keeper, int runtier)
{
	struct keeper_report report = { .status = -1, .error = "the keeper's minder was killed" };
	int tripwire[2] = { -1, -1 };
	struct error err;

	SHED_DESCRIPTORS_BUT(keeper->link, keeper->signals, runtier);
	/* Only its exit closes it. The sandbox of an earlier release has none. */
	if (keeper->execs)
		open(keeper->execs, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (!await_minder(keeper, runtier, &report) || report.status != 0)
		return give_up(keeper, runtier, &report);
	if (!settle(keeper, report.sandbox, tripwire, &err)) {
		report = keeper_failure(&err);
		return give_up(keeper, runtier, &report);
	}
	keeper_send_report(runtier, &report);
	close(runtier);

	int status = relay(keeper);

	if (status >= 0)
		return status;
	if (keeper->pid_file) {
		close(tripwire[1]);
		children_outlive();
	}
	return KEEPER_LOST;
}
