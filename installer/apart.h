/*
 * Running a program that starts containers, apart from the pod. Were a gVisor sandbox killed with
 * the pod, its hundreds of processes would be left to containerd's shim, which can deadlock on so
 * many.
 */
#pragma once

#include "base/file.h"

/*
 * Runs it in the cgroups of the node's PID 1, to its end whatever becomes of the caller, whose
 * locks it keeps until then. `said` gets its output or, if there is none, its complaint.
 */
bool apart_run(struct arena *arena, const struct strv *argv, int timeout_ms, struct buffer *said,
               struct error *err);
