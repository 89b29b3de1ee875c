/*
 * The folder that the chart has on a node, and the way there. The image has its release at the same
 * path, so a path means the image's file until home_enter, and then the node's.
 */
#pragma once

#include "spec/json.h"

#define HOME_FOLDER "/opt/runtier"
#define HOME_RELEASES HOME_FOLDER "/releases"
#define HOME_CURRENT HOME_FOLDER "/current" /* A link to one of them, and the programs' prefix. */
#define HOME_STATE HOME_FOLDER "/state"
#define HOME_RUNTIER (BINDIR "/runtier")
#define HOME_RUNTIERCTL (BINDIR "/runtierctl")

/* Moves to the mount and cgroup namespaces of the node's PID 1. */
bool home_enter(struct error *err);

/* Runs `work` there, with the folder made and locked, and comes back. */
bool home_visit(bool (*work)(void *context, struct error *err), void *context, struct error *err);

/* Notes in the state folder, which outlive a kill and a power cut. A missing one reads as NULL. */
struct json *home_recall(struct arena *arena, const char *name);
bool home_note(const char *name, const struct json *note, struct error *err);
void home_forget(struct arena *arena, const char *name);

/* Makes the parents that are missing. */
bool home_write(struct arena *arena, const char *path, const char *text, mode_t mode,
                struct error *err);
