/* Running other programs. argv[0] is the program's path: nothing here searches $PATH. */
#pragma once

#include "base/file.h"
#include "base/strv.h"

#define SPAWN_SIGNALLED 128 /* Plus its number, the status of a process that a signal ended. */

struct spawn {
	const struct strv *argv;
	int timeout_ms; /* 0 waits for ever. Past it the child is killed; err->code is ETIMEDOUT. */

	/*
	 * Where set, these take what the child prints, and its stdin is /dev/null. With `output`
	 * alone its stderr is discarded. With neither, the child stands in for the caller: it has
	 * the caller's descriptors, and gets the signals that are sent to the caller.
	 */
	struct buffer *output;
	struct buffer *errors;

	bool read_only; /* Starts it from a read-only mount of its program, if one can be made. */
};

/* What waitpid gave, as a shell would report it. */
int spawn_status(int wait_status);

/* Returns that status, or -1. The child dies with the caller. */
int spawn_wait(struct arena *arena, const struct spawn *spawn, struct error *err);

/* These become the program, or return false. */
bool spawn_exec(const struct strv *argv, struct error *err);
bool spawn_become(const struct spawn *spawn, struct error *err);
