/* explain for the node's containers: what would become of each under runtier. */
#pragma once

#include "ctl/subcommand.h"

/* For --all, or the container or pod that the operand names. */
enum status preflight_run(const struct request *request, struct json *report, struct error *err);
