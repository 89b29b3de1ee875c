/* explain's report, for people. */
#pragma once

#include "ctl/subcommand.h"

void explain_show(const struct request *request, const struct json *report);
