/* Runs the probe in a real container, through the installed runtier, as an engine would. */
#pragma once

#include "ctl/doctor/doctor.h"

/*
 * Puts the bundle on a tmpfs in a mount namespace of the caller's own, so that it is gone however
 * the caller ends. Call it once, first.
 */
bool trial_prepare(struct arena *arena, struct error *err);

struct trial {
	const struct doctor *doctor;
	const struct tier *tier;
	struct json *findings; /* Gets the probe's KEY=VALUE lines, as strings. */
	const char *resolver;  /* For its resolv.conf, or NULL to give it none. */
};

/* `network` is a descriptor of the namespace to join, or -1. Fails unless the probe reported. */
bool trial_run(const struct trial *trial, const struct strv *args, int network, struct error *err);
