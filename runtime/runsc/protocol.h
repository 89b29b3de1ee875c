/*
 * runtier-standin: a host process that lives, is signalled and exits as one inside a sandbox does.
 *
 * An engine follows a process by its host PID, and a process under gVisor has none. So the engine
 * gets the PID of a *front*, which does nothing but pass signals on and exit with the status that
 * it is told. Beside it a *minder* runs runsc. They are two, so that when the engine kills the
 * front, which is how it ends an exec, the minder is still there to kill the real process.
 *
 *     runtier-standin front     LINK
 *     runtier-standin container LINK ID LISTENER CONTROL RUNSC...
 *     runtier-standin exec      LINK ID COUNT RUNSC... FLAG...
 *
 * RUNSC is runsc's path and global flags. For exec they are COUNT words, and the FLAGs are those of
 * `runsc exec`. CONTROL is the sandbox's control socket where the container has a terminal, and
 * otherwise empty. A minder's stdio becomes the process's.
 *
 * LINK and LISTENER are descriptors of stream sockets, on which every message is one byte:
 *
 *   LINK      To the minder, a signal. From it, the exit status. An exec's minder first sends 0 if
 *             the process has started.
 *   LISTENER  Takes one request for a created container: STANDIN_START, or a signal that ends it.
 *             The answer is 0, or the exit status of `runsc start`.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/socket.h>

#define STANDIN_PROGRAM PKGLIBEXECDIR "/runtier-standin"

enum {
	STANDIN_START = 0,
	STANDIN_FAILED = 128,         /* The status of a process that never started. */
	STANDIN_LOST = 128 + SIGKILL, /* That of one whose sandbox or minder is gone. */
};

static inline bool standin_send(int fd, int message)
{
	unsigned char byte = (unsigned char)message;

	return send(fd, &byte, 1, MSG_NOSIGNAL) == 1;
}

/* Returns -1 once the other end is gone. */
static inline int standin_receive(int fd)
{
	unsigned char byte;

	return recv(fd, &byte, 1, 0) == 1 ? byte : -1;
}
