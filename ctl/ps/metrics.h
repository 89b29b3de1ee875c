/* ps's report in Prometheus' text format. */
#pragma once

#include <stdio.h>

#include "spec/json.h"

void metrics_print(const struct json *report, FILE *out);
