/* The process that the engine sees. It starts with every signal blocked. */
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "libexec/standin/standin.h"

int front_run(int link)
{
	struct signalfd_siginfo info;
	sigset_t all;

	descriptors_release(link, -1);
	sigfillset(&all);

	AUTO_CLOSE int signals = signalfd(-1, &all, SFD_CLOEXEC);
	struct pollfd watch[] = { { link, POLLIN, 0 }, { signals, POLLIN, 0 } };

	while (poll(watch, LENGTH(watch), -1) > 0 && !watch[0].revents)
		if (read(signals, &info, sizeof(info)) == sizeof(info))
			standin_send(link, (int)info.ssi_signo);

	int status = standin_receive(link);

	return status < 0 ? STANDIN_LOST : status;
}
