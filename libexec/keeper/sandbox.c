/*
 * Minds a sandbox, as its subreaper. When a sandbox ends, each of its stub processes is orphaned,
 * and there can be hundreds. containerd's shim can deadlock on so many exits.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/path.h"
#include "host/cgroup/usage.h"
#include "host/process.h"
#include "libexec/keeper/keeper.h"

/* The status of a child. Signals from the front go to `target`, a pidfd; its death is SIGKILL. */
static int await_child(const struct keeper *keeper, pid_t child, int target)
{
	struct pollfd watch[] = { { keeper->link, POLLIN, 0 }, { keeper->signals, POLLIN, 0 } };
	struct signalfd_siginfo info;
	int status;

	while ((status = children_reap(child)) < 0) {
		if (poll(watch, LENGTH(watch), -1) < 0)
			continue;
		if (watch[0].revents) {
			int signal_number = keeper_receive(keeper->link);

			if (signal_number < 0)
				watch[0].fd = -1;
			process_send(target, signal_number < 0 ? SIGKILL : signal_number);
		}
		if (watch[1].revents && read(keeper->signals, &info, sizeof(info)) < 0)
			process_send(target, SIGKILL);
	}
	return status;
}

static int create(struct keeper *keeper, struct error *err)
{
	pid_t minder = getpid(), child = fork();

	if (child == 0) {
		/* If both halves were killed, it would go on to make what nobody deletes. */
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == minder)
			children_exec(&keeper->runsc);
		_exit(KEEPER_FAILED);
	}

	AUTO_CLOSE int runsc = child < 0 ? -1 : process_open(child);

	if (runsc < 0) {
		error_errno(err, "cannot run %s", keeper->runsc.items[0]);
		return -1;
	}

	int status = await_child(keeper, child, runsc);
	int64_t sandbox = 0;

	if (status == 0 && !process_read_pid_file(keeper->arena, keeper->pid_file, &sandbox)) {
		error_set(err, "runsc did not say which process its sandbox is");
		return -1;
	}
	keeper->sandbox = (pid_t)sandbox;
	return status;
}

/* Once the front has gone, so may the cgroup. */
struct last_reading {
	struct meters meters;
	int file;
};

static struct last_reading prepare_reading(const struct keeper *keeper)
{
	struct arena *arena = keeper->arena;
	struct strv cgroups = { 0 };

	cgroups_of(arena, &(struct process){ .pid = keeper->sandbox }, &cgroups,
	           &(struct error){ 0 });
	return (struct last_reading){
		usage_open(arena, &cgroups),
		open(path_from(arena, path_parent(arena, keeper->pid_file), USAGE_FILE),
		     O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
	};
}

static bool settle(const struct keeper *keeper, int sandbox, struct last_reading *reading,
                   struct error *err)
{
	if (sandbox < 0)
		return error_errno(err, "cannot watch the sandbox");
	SHED_DESCRIPTORS_BUT(keeper->link, keeper->signals, sandbox);
	*reading = prepare_reading(keeper);
	return shed_mounts(sandbox, 0, err) && shed_everything(keeper->rootless, CAP_KILL, err);
}

int sandbox_mind(struct keeper *keeper)
{
	struct error err;
	int status = create(keeper, &err);
	int sandbox = status == 0 ? process_open(keeper->sandbox) : -1;
	struct last_reading reading = { .file = -1 };

	if (status == 0 && !settle(keeper, sandbox, &reading, &err))
		status = -1;
	if (status != 0) {
		children_end();
		return minder_report(keeper, status, &err);
	}
	minder_report(keeper, 0, NULL);
	status = await_child(keeper, keeper->sandbox, sandbox);

	struct usage usage = usage_read(&reading.meters);

	file_write_all(reading.file, &usage, sizeof(usage));
	keeper_send(keeper->link, status);
	children_outlive();
	return 0;
}
