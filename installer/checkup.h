/* runtierctl doctor, and what its report means for a node of a cluster. */
#pragma once

#include "spec/json.h"

/* Prints doctor's findings under that policy file, and judges them. */
bool checkup_run(struct arena *arena, const char *policy, struct error *err);

/* Fails, with doctor's reasons, unless a pod can start at every tier. */
bool checkup_judge(const struct json *report, struct error *err);

/* Deletes the containers of any doctor that was killed. */
void checkup_sweep(struct arena *arena);
