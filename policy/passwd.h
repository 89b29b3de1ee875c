/* The text of an image's /etc/passwd. Results belong to the arena. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* That of the first entry for the uid, or NULL. */
const char *passwd_home(struct arena *arena, const char *text, int64_t uid);

/* The text with an entry for the user that has this home and a shell; NULL if it needs no change.
 */
const char *passwd_with_user(struct arena *arena, const char *text, int64_t uid, int64_t gid,
                             const char *home);
