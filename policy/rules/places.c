#include "policy/rules/places.h"

#include "base/path.h"
#include "base/text.h"

/* Without the image, assume the usual one, in which only root can enter /root. */
struct image_fact places_look_up(const struct plan *plan, const char *asked)
{
	array_each(fact, &plan->facts->image)
		if (text_is(fact->asked, asked))
			return *fact;

	const char *path = path_clean(plan->arena, asked);
	int64_t uid = plan_final_uid(json_get(plan->document, "process"), plan->tier);
	const char *in_root = uid != 0 ? path_within(path, "/root") : NULL;

	return (struct image_fact){ asked, path, .closed = in_root,
		                    .closed_above = in_root && *in_root };
}

bool places_is_excluded(const struct plan *plan, const struct image_fact *place)
{
	strv_each(tree, &plan->tier->writable.exclude)
		if (path_within(place->path, tree) ||
		    path_within(path_clean(plan->arena, place->asked), tree))
			return true;
	return text_is(place->path, "/");
}

bool plan_is_writable_mount(const struct json *mount)
{
	return spec_mount_is(mount, "tmpfs") &&
	       text_is(json_get_text(mount, "source"), PLACES_MOUNT_SOURCE);
}

struct json *places_find_cover(const struct plan *plan, const struct image_fact *place,
                               size_t *after)
{
	const struct json *mounts = json_get(plan->document, "mounts");
	const char *asked = path_clean(plan->arena, place->asked);

	for (*after = json_count(mounts); *after > 0; --*after) {
		struct json *mount = json_item(mounts, *after - 1);
		const char *destination = spec_mount_destination(mount);

		if (path_within(place->path, destination) ||
		    (!plan_is_writable_mount(mount) && path_within(asked, destination)))
			return mount;
	}
	return NULL;
}

bool places_is_pause(const struct plan *plan)
{
	return plan->pod.role == POD_SANDBOX && choice_is_kubernetes(&plan->pod);
}

bool places_apply(const struct plan *plan)
{
	return plan->tier->read_only_root && !places_is_pause(plan);
}
