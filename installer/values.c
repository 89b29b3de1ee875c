#include "installer/values.h"

#include <stdlib.h>

#include "policy/keys.h"

#define VALUES_PATH "/values/values.json"

#define AT(field) .offset = offsetof(struct values, field)

static const struct key keys[] = {
	{ "policy", key_object, AT(policy) },
	{ "reload", key_bool, AT(reload) },
	{ "containerd.config", key_path, AT(config) },
	{ "containerd.generated", key_bool, AT(generated) },
	{ "containerd.restart", key_texts, AT(restart) },
	{ 0 },
};

bool values_read(struct arena *arena, struct values *values, struct error *err)
{
	struct buffer text;

	*values = (struct values){ arena, .policy = json_new(arena, JSON_OBJECT),
		                   .pod_uid = values_variable("POD_UID", err) };
	if (!values->pod_uid || !file_read(arena, VALUES_PATH, JSON_MAX_SIZE, &text, err))
		return false;

	const struct json *given = json_parse(arena, text, JSON_STRICT, err);

	if (!given || !keys_read(keys, given, "", values, err))
		return error_wrap(err, "the chart's values");
	if (!values->config || values->restart.count == 0)
		return error_set(err, "the chart's values lack containerd.config or .restart");
	return true;
}

const char *values_variable(const char *name, struct error *err)
{
	const char *value = getenv(name);

	if (value && *value)
		return value;
	error_advise(err, "use the chart of the image's own version", "%s is not set", name);
	return NULL;
}
