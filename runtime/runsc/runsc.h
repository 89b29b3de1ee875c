/* gVisor's runsc: the parts of its row in the table of runtimes. */
#pragma once

#include "runtime/runtime.h"

/* check.c: refuses what runsc cannot run, and notes its release in the settings. */
void runsc_check(const struct runtime_check *check);

/* translate.c */
bool runsc_translate(struct record *record, struct json *spec, struct error *err);
void runsc_translate_process(const struct record *record, struct json *process);

/* network.c: the value of --network for a call, or NULL if the container's cannot be had. */
const char *runsc_network(const struct call *call, struct error *err);
bool runsc_sends_frames(const struct runtime_config *config);
