/* Starting a stand-in, and talking to it. standin/protocol.h says what one is. */
#pragma once

#include "base/file.h"
#include "base/strv.h"

struct launch {
	struct arena *arena;
	const char *id;
	struct strv runsc;          /* Its path and global flags. */
	const char *pid_file;       /* The engine's, or NULL. */
	const char *console_socket; /* Likewise. */
};

/* Starts an exec with `runsc exec`'s flags. Returns 0, runsc's status if that failed, or -1. */
int launch_exec(const struct launch *launch, const struct strv *flags, struct error *err);

/*
 * Stands in for a created container, with a minder that listens at `socket`. `master` is its
 * terminal or -1, and `control` the sandbox's control socket. Returns the front's PID, or -1.
 */
pid_t launch_container(const struct launch *launch, const char *socket, int master,
                       const char *control, struct error *err);

/* Returns the minder's answer, or -1 if none waits: the container is running or has stopped. */
int launch_request(struct arena *arena, const char *socket, int request, struct error *err);
