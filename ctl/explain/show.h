/* explain's report, for people. */
#pragma once

#include "ctl/subcommand.h"

void explain_show(const struct request *request, const struct json *report);

/* Its parts that are about the node's containers (show_containers.c). */
void explain_show_identity(struct arena *arena, const struct json *row);
void explain_show_forecast(struct arena *arena, const struct json *row);
void explain_show_containers(struct arena *arena, const struct json *rows);
