/*
 * A network that leads nowhere: two new namespaces joined by a veth pair, one for a container and
 * one with a listener. Neither touches the host's, and both go when their descriptors are closed.
 */
#pragma once

#include "base/error.h"
#include "base/file.h"

/* In a range that is set aside for documentation. Every mode but `open` closes this port. */
#define WIRE_PEER "192.0.2.2"
#define WIRE_PORT 53

struct wire {
	int container, peer, listener;
};

#define WIRE_UNMADE                                                                                \
	{                                                                                          \
		-1, -1, -1                                                                         \
	}

bool wire_make(struct arena *arena, struct wire *wire, struct error *err);
void wire_close(struct wire *wire);
#define AUTO_WIRE __attribute__((cleanup(wire_close)))
