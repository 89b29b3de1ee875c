#include "policy/choice.h"

#include <fnmatch.h>

#include "base/text.h"
#include "engine/engine.h"
#include "spec/spec.h"

struct pod choice_find_pod(const struct json *spec, bool from_cri)
{
	const struct engine *cri = &engine_kubernetes;
	const char *type = spec_annotation(spec, cri->pods.type);

	if (!from_cri || !type)
		return (struct pod){ POD_NONE };
	return (struct pod){
		.role = text_is(type, cri->pods.sandbox) ? POD_SANDBOX : POD_MEMBER,
		.sandbox_id = spec_annotation(spec, cri->pods.sandbox_id),
		.namespace = spec_annotation(spec, cri->pods.namespace),
		.name = spec_annotation(spec, cri->pods.name),
		.uid = spec_annotation(spec, cri->pods.uid),
	};
}

static bool read_name(const char *name, const char *origin, enum tier_level *level,
                      struct error *err)
{
	return tier_from_name(name, level) ||
	       error_refuse(err, "bad-tier", "use trusted, standard or untrusted",
	                    "%s names the unknown tier \"%.100s\"", origin, name);
}

static void raise_to(struct tier_choice *choice, enum tier_level level, const char *source)
{
	if (!choice->source || level > choice->level)
		*choice = (struct tier_choice){ level, source, NULL };
}

static bool find_floor(const struct policy *policy, const struct tier_request *request,
                       const char *namespace, struct tier_choice *floor, struct error *err)
{
	enum tier_level level;

	json_each(rule, namespace ? policy->namespaces : NULL)
		if (fnmatch(rule->key, namespace, 0) == 0 &&
		    tier_from_name(json_text(rule), &level))
			raise_to(floor, level, "namespace");

	/* A pod's author picks the RuntimeClass, and with it our name. */
	bool below_default = !request->from_cri || floor->source;

	if (request->by_name) {
		if (!read_name(request->by_name, "the program's name", &level, err))
			return false;
		raise_to(floor, level, "name");
	}
	strv_each(name, &request->by_flag) {
		if (!read_name(name, "--tier", &level, err))
			return false;
		raise_to(floor, level, "flag");
	}
	if (!floor->source || !below_default)
		raise_to(floor, policy->default_tier, "default");
	raise_to(floor, policy->minimum_tier, "minimum");
	return true;
}

bool choice_make(const struct policy *policy, const struct tier_request *request,
                 const struct json *spec, const enum tier_level *pod_tier,
                 struct tier_choice *choice, struct error *err)
{
	const char *annotation = spec_annotation(spec, ANNOTATION_TIER);
	struct pod pod = choice_find_pod(spec, request->from_cri);
	struct tier_choice made = { 0 };
	enum tier_level asked = TIER_TRUSTED;

	if (!find_floor(policy, request, pod.namespace, &made, err) ||
	    (annotation && !read_name(annotation, "the annotation " ANNOTATION_TIER, &asked, err)))
		return false;
	raise_to(&made, asked, "annotation");
	if (pod_tier)
		made = (struct tier_choice){ *pod_tier, "pod", NULL };
	if (annotation && asked != made.level)
		made.ignored = tier_name(asked);
	*choice = made;
	return true;
}
