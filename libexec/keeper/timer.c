/* Keeps a container's lifetime. */
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/cgroup/cgroup.h"
#include "libexec/keeper/keeper.h"

#define LONGEST_WAIT_MS 3600000

/* False if the process ends first. */
static bool lives_until(int process, int64_t time)
{
	for (int64_t left; (left = time - clock_ms()) > 0;)
		if (poll(&(struct pollfd){ process, POLLIN, 0 }, 1,
		         (int)MIN(left, LONGEST_WAIT_MS)) > 0)
			return false;
	return true;
}

static bool settle(const struct keeper *keeper, const struct timer *timer, int target,
                   struct error *err)
{
	int tripwire[2];

	if (timer->tied && !tripwire_set(timer->target, tripwire, err))
		return false;
	return shed_mounts(target, 0, err) && shed_everything(keeper->rootless, CAP_KILL, err);
}

int timer_run(const struct keeper *keeper, const struct timer *timer, int runtier)
{
	struct keeper_report report = { 0 };
	struct error err;

	SHED_DESCRIPTORS_BUT(keeper->link, keeper->signals, runtier);

	int freezer = timer->freezer ? open(timer->freezer, O_WRONLY | O_CLOEXEC) : -1;
	int mark = open(timer->mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int target = process_open(timer->target);

	if (!settle(keeper, timer, target, &err))
		report = keeper_failure(&err);
	keeper_send_report(runtier, &report);
	close(runtier);
	if (report.status != 0 || target < 0)
		return KEEPER_FAILED;

	if (!lives_until(target, timer->term_at ? timer->term_at : timer->kill_at))
		return 0;
	file_write_all(mark, "\n", 1);
	if (timer->term_at)
		process_send(target, SIGTERM);
	if (lives_until(target, timer->kill_at)) {
		process_send(target, SIGKILL);
		cgroups_thaw(freezer);
	}
	return 0;
}
