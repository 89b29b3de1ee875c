#include "ctl/explain/preflight.h"

#include "base/text.h"
#include "ctl/explain/fit.h"
#include "ctl/explain/plan.h"
#include "ctl/naming.h"
#include "ctl/report.h"
#include "host/node.h"
#include "runtime/runtime.h"

struct selection {
	const struct container **items;
	size_t count;
};

struct preflight {
	struct rehearsal rehearsal;
	const struct policy
	        *nodes; /* What holds today, where --policy names a draft. May be NULL. */
	struct candidates candidates;
	const struct selection *selection; /* NULL for all. */
	struct json *rows;
};

static bool is_selected(const struct selection *selection, const struct container *container)
{
	if (!selection)
		return true;
	array_each(each, selection)
		if (*each == container)
			return true;
	return false;
}

static struct selection best_matches(const struct inventory *inventory, const char *operand,
                                     enum naming *best)
{
	struct selection matches = { 0 };

	*best = NAMING_PREFIX;
	array_each(container, inventory) {
		enum naming naming = naming_match(
		        operand, &(struct named){ container->id, container->identity.name,
		                                  container->pod.namespace, container->pod.name });

		if (naming > *best)
			matches = (struct selection){ 0 };
		if (naming >= *best) {
			*best = naming;
			array_push(inventory->arena, &matches, container);
		}
	}
	return matches;
}

static bool names_pod(const char *operand, const struct container *container)
{
	const struct pod *pod = &container->pod;

	return pod->namespace && pod->name &&
	       text_is(text_after(text_after(operand, pod->namespace), "/"), pod->name);
}

/* Kubernetes keeps a container's earlier runs, under the same name. */
static struct selection prefer_running(struct arena *arena, const struct selection *matches)
{
	struct selection running = { 0 };

	array_each(each, matches)
		if ((*each)->running || !(*each)->pod.namespace)
			array_push(arena, &running, *each);
	return running.count ? running : *matches;
}

static bool refuse_unknown(const struct inventory *inventory, const char *operand,
                           struct error *err)
{
	error_set(err, "there is no file or container \"%.200s\"", operand);
	if (inventory->unchecked.count)
		error_remedy(err, "not searched: %s",
		             strv_join(inventory->arena, &inventory->unchecked, "; "));
	else
		error_remedy(err, "runtierctl explain --all lists the containers");
	return false;
}

static bool select_named(const struct inventory *inventory, const char *operand,
                         struct selection *selection, struct error *err)
{
	struct arena *arena = inventory->arena;
	struct strv ids = { 0 };
	enum naming naming;

	*selection = best_matches(inventory, operand, &naming);
	if (selection->count == 0)
		return refuse_unknown(inventory, operand, err);
	if (names_pod(operand, selection->items[0]))
		return true;
	if (naming == NAMING_NAME)
		*selection = prefer_running(arena, selection);
	array_each(each, selection)
		strv_add(arena, &ids, naming_short_id(arena, (*each)->id));
	return ids.count == 1 || error_advise(err, "give one's id, or use --all",
	                                      "\"%.200s\" names %zu containers: %.400s", operand,
	                                      ids.count, strv_join(arena, &ids, ", "));
}

static struct json *make_row(struct arena *arena, const struct member *member,
                             const struct json *fit)
{
	const struct container *container = member->container;
	struct json *row = json_new(arena, JSON_OBJECT);

	report_text(row, "id", container->id);
	report_text(row, "name", container->identity.name);
	report_text(row, "image", container->identity.image);
	report_text(row, "engine", container->engine ? container->engine->name : NULL);
	report_text(row, "state", container->running ? "running" : "stopped");
	report_text(row, "current_runtime", container->runtime);
	explain_report_plan(row, &member->plan);
	report_pod(row, &container->pod);
	needs_report(row, &member->needs, member->plan.tier);
	json_put(row, "fit", json_copy(arena, fit));
	return row;
}

static void add_rows(const struct preflight *preflight, const struct container *first,
                     const struct container *end)
{
	AUTO_ARENA struct arena *scratch = arena_new();
	const struct policy *policy = preflight->rehearsal.policy;
	struct group group = { 0 };

	for (const struct container *container = first; container < end; container++) {
		struct plan plan = rehearse(scratch, &preflight->rehearsal, container);
		struct hold today = rehearse_today(scratch, preflight->rehearsal.inventory,
		                                   preflight->nodes, container);
		const struct tier *tier =
		        plan.tier ? plan.tier : &policy->tiers[policy->default_tier];

		array_push(scratch, &group,
		           (struct member){ container, plan,
		                            needs_observe(scratch, container, &today, tier) });
	}

	const struct json *fit =
	        fit_find(scratch, &preflight->rehearsal, &preflight->candidates, &group);

	array_each(member, &group)
		if (is_selected(preflight->selection, member->container))
			json_append(preflight->rows, json_copy(preflight->rows->arena,
			                                       make_row(scratch, member, fit)));
}

/* A pod is judged whole, even where only one of its containers is asked about. */
static void add_groups(const struct preflight *preflight, const struct inventory *inventory)
{
	for (size_t first = 0, end; first < inventory->count; first = end) {
		const struct container *items = inventory->items;
		bool wanted = is_selected(preflight->selection, &items[first]);

		for (end = first + 1;
		     end < inventory->count && inventory_same_pod(&items[first], &items[end]);
		     end++)
			wanted |= is_selected(preflight->selection, &items[end]);
		if (wanted)
			add_rows(preflight, &items[first], &items[end]);
	}
}

static bool all_admitted(const struct json *rows)
{
	json_each(row, rows)
		if (!json_true(json_get(row, "admitted")))
			return false;
	return true;
}

enum status preflight_run(const struct request *request, struct json *report, struct error *err)
{
	struct arena *arena = request->arena;
	struct inventory inventory = inventory_take(arena);
	struct selection selection = { 0 };

	if (!request->all && !select_named(&inventory, request->operand, &selection, err))
		return STATUS_USAGE;

	const struct policy *policy =
	        node_load_policy(arena, request->policy, runtime_traits_at, err);

	if (!policy)
		return STATUS_NO;

	const struct preflight preflight = {
		{ &inventory,
		  policy,
		  { .by_flag = request->tiers, .profiles = request->profiles } },
		request->policy
		        ? node_load_policy(arena, NULL, runtime_traits_at, &(struct error){ 0 })
		        : policy,
		fit_candidates(policy),
		request->all ? NULL : &selection,
		json_new(arena, JSON_ARRAY),
	};

	add_groups(&preflight, &inventory);
	if (request->all || names_pod(request->operand, selection.items[0])) {
		json_set_bool(report, "admitted", all_admitted(preflight.rows));
		json_put(report, "containers", preflight.rows);
		json_put(report, "unchecked", json_from_strv(arena, &inventory.unchecked));
	} else {
		json_each(value, json_item(preflight.rows, 0))
			json_put(report, value->key, json_copy(arena, value));
	}
	return all_admitted(preflight.rows) ? STATUS_YES : STATUS_NO;
}
