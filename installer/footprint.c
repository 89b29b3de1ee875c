#include "installer/footprint.h"

#include <errno.h>
#include <unistd.h>

#include "installer/home.h"

#define NOTE "footprint"
#define ROTATION_FOLDER "/etc/logrotate.d"
#define ROTATION ROTATION_FOLDER "/runtier"
#define SHIPPED_ROTATION HOME_CURRENT "/share/runtier/logrotate"

static const struct strv places = STRV("/run/runtier", "/var/log/runtier", ROTATION);

static bool set_up_rotation(struct error *err)
{
	return access(ROTATION_FOLDER, W_OK) < 0 || symlink(SHIPPED_ROTATION, ROTATION) == 0 ||
	       errno == EEXIST || error_errno(err, "cannot make " ROTATION);
}

bool footprint_begin(struct arena *arena, struct error *err)
{
	struct json *lacked = json_new(arena, JSON_ARRAY);

	strv_each(place, &places)
		if (access(place, F_OK) < 0)
			json_append_text(lacked, place);
	return (home_recall(arena, NOTE) || home_note(NOTE, lacked, err)) && set_up_rotation(err);
}

bool footprint_erase(struct arena *arena, struct error *err)
{
	const struct json *lacked = home_recall(arena, NOTE);

	strv_each(place, &places)
		if (json_has_text(lacked, place) && !file_remove_tree(place, err))
			return false;
	return true;
}
