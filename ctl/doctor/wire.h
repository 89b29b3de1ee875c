/*
 * A network that leads nowhere: two new namespaces joined by a veth pair, one for a container and
 * one with a listener. Neither touches the host's, and both go when their descriptors are closed.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/file.h"

/* In a range that is set aside for documentation. Every mode but `open` closes this port. */
#define WIRE_PEER "192.0.2.2"
#define WIRE_PORT 53

struct wire {
	int container, peer, listener;
	int queries;    /* The same port, for UDP. */
	pid_t resolver; /* Or 0. */
};

#define WIRE_UNMADE                                                                                \
	{                                                                                          \
		-1, -1, -1, -1, 0                                                                  \
	}

bool wire_make(struct arena *arena, struct wire *wire, struct error *err);

/* Has the peer answer the first DNS query that it gets, with no error. */
bool wire_start_resolver(struct wire *wire, struct error *err);
bool wire_was_asked(const struct wire *wire);

void wire_close(struct wire *wire);
#define AUTO_WIRE __attribute__((cleanup(wire_close)))
