#include "installer/status.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "installer/api.h"
#include "installer/values.h"

static const char *const words[] = {
	[NODE_INSTALLING] = "installing", [NODE_READY] = "ready", [NODE_FAILED] = "failed",
	[NODE_REMOVING] = "removing",     [NODE_REMOVED] = NULL,
};

static struct json *patch_node(const struct json *patch, struct error *err)
{
	const char *node = values_variable("NODE_NAME", err);

	return node ? api_patch(arena_printf(patch->arena, "/api/v1/nodes/%s", node), patch, err)
	            : NULL;
}

/* The answer to an empty patch, which spares us the right to read every node. */
struct json *status_read_node(struct arena *arena, struct error *err)
{
	return patch_node(json_new(arena, JSON_OBJECT), err);
}

/* In a merge patch, `null` removes. */
bool status_set(struct arena *arena, enum node_status status, const char *reason, struct error *err)
{
	struct json *patch = json_new(arena, JSON_OBJECT);
	struct json *labels = json_ensure(patch, "metadata.labels", JSON_OBJECT);

	json_put(labels, STATUS_LABEL, json_new_text(arena, words[status]));
	/* A node that is being upgraded goes on taking pods. */
	if (status != NODE_INSTALLING)
		json_put(labels, STATUS_READY_LABEL,
		         json_new_text(arena, status == NODE_READY ? "true" : NULL));
	json_put(json_ensure(patch, "metadata.annotations", JSON_OBJECT), STATUS_REASON,
	         json_new_text(arena, reason ? text_printable(arena, reason) : NULL));
	return patch_node(patch, err);
}

bool status_begin(struct arena *arena, enum node_status status, struct error *err)
{
	const struct json *node = status_read_node(arena, err);
	const struct json *label = json_member(json_get(node, "metadata.labels"), STATUS_LABEL);

	if (!node)
		return false;
	return text_is(json_text(label), words[NODE_FAILED]) ||
	       status_set(arena, status, NULL, err);
}

bool status_fail(struct arena *arena, const struct error *cause)
{
	struct error err;

	if (!status_set(arena, NODE_FAILED, cause->text, &err))
		fprintf(stderr, "runtier-installer: cannot mark the node as failed: %s\n",
		        text_printable(arena, err.text));
	return false;
}

bool status_is_forced(struct arena *arena, bool *forced, struct error *err)
{
	const struct json *class =
	        api_get(arena, "/apis/node.k8s.io/v1/runtimeclasses/runtier", err);
	const struct json *mark =
	        json_member(json_get(class, "metadata.annotations"), STATUS_FORCE);

	*forced = text_is(json_text(mark), "true");
	return class || err->code == ENOENT;
}
