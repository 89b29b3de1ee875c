/* Time for deadlines, which no change to the date can move. */
#pragma once

#include <stdint.h>

int64_t clock_ms(void);
