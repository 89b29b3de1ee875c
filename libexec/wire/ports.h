/*
 * Which ports the guest listens on, and which of that news has been passed along. Keeping two
 * sets, and no list of changes, bounds the memory that a guest can use. All zeros is empty.
 */
#pragma once

#include "libexec/wire/frame.h"

struct ports {
	uint64_t open[FRAME_PORTS / 64];
	uint64_t told[FRAME_PORTS / 64];
};

/* Ports are numbered as in FRAME_LISTEN. */
void ports_set(struct ports *ports, uint32_t port, bool open);
void ports_close_all(struct ports *ports);
bool ports_have_news(const struct ports *ports);

/* Gives the next port that has changed, and counts it as told. False if there is none. */
bool ports_take_news(struct ports *ports, uint32_t *port, bool *open);
