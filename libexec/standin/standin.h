/* The parts of runtier-standin; protocol.h describes the program. */
#pragma once

#include <sys/types.h>

#include "base/spawn.h"
#include "runtime/runsc/protocol.h"

struct minder {
	struct arena *arena;
	int link;
	const char *id;
	struct strv runsc;
	const char *guest_pid; /* Of an exec, in the sandbox. */
	const char *control;   /* Set where the minder gets the terminal's signals. */
};

/* These return the status of the process in the sandbox. */
int front_run(int link);
int container_mind(struct minder *minder, int listener);
int exec_mind(struct minder *minder, const struct strv *flags);

/* runsc's command line, up to and including the verb. */
struct strv minder_command(const struct minder *minder, const char *verb);

/* Passes signals on until the child, a runsc that ends with the process, does. Returns its status.
 */
int minder_follow(const struct minder *minder, pid_t child);

/* Closes every descriptor but `keep` and `keep_too`, and opens /dev/null as stdio. */
void descriptors_release(int keep, int keep_too);

/* Signals the foreground of the container's terminal, which runsc has no command for. */
void control_signal_foreground(const struct minder *minder, int signal_number);
