/* ps's report, for people or for Prometheus. */
#pragma once

#include "ctl/subcommand.h"

void ps_show(const struct request *request, const struct json *report);
