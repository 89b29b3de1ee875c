/* Which network stack a sandbox gets. */
#include "runtime/runsc/runsc.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "host/namespace.h"

/*
 * Before this release, runsc takes a namespace that has this file for the host's, and will not
 * start its own stack there. Recent kernels have the file in every namespace.
 */
#define FIXED_RELEASE 20240807
#define MISLEADING_FILE "/proc/sys/net/core/rmem_default"

struct network {
	struct arena *arena;
	struct strv interfaces;
	bool misleading;
};

static bool look_around(void *context, struct error *err)
{
	struct network *network = context;

	network->misleading = access(MISLEADING_FILE, F_OK) == 0;
	return namespace_interfaces(network->arena, &network->interfaces, err);
}

bool runsc_sends_frames(const struct runtime_config *config)
{
	const char *setting = json_get_text(config->settings, "network");

	return !text_is(setting, "passthrough") && !text_is(setting, "none");
}

/* A container with loopback alone needs no more than "none", which always starts. */
static const char *own_stack(const struct call *call, const char *namespace, int64_t release,
                             struct error *err)
{
	struct network network = { .arena = call->arena };

	if (!namespace_run_in_network(namespace, look_around, &network, err))
		return NULL;
	if (!network.misleading)
		return "sandbox";
	if (network.interfaces.count == 0)
		return "none";
	error_refuse(
	        err, "runtime",
	        arena_printf(
	                call->arena,
	                "install runsc %d or later, or set \"network\": \"passthrough\" under "
	                "runtimes.runsc in the policy, or run the container with --network none",
	                FIXED_RELEASE),
	        "runsc %" PRId64 " cannot start its network stack on this kernel", release);
	return NULL;
}

/* Engines add interfaces up to `start`, which is also when runsc takes them over. */
const char *runsc_network(const struct call *call, struct error *err)
{
	const struct record *record = call->record;
	const char *setting = json_get_text(record->runtime.settings, "network");
	int64_t release = json_get_int(record->runtime.settings, "release", FIXED_RELEASE);

	if (!runsc_sends_frames(&record->runtime))
		return text_is(setting, "none") ? "none" : "host";
	if (release >= FIXED_RELEASE || record->pod.role == POD_MEMBER)
		return "sandbox";
	if (call->command.verb == VERB_START &&
	    process_is_alive(call->arena, record_workload(record)))
		return own_stack(call, process_path(call->arena, record_workload(record), "ns/net"),
		                 release, err);
	if (call->command.verb != VERB_RUN)
		return "sandbox";

	const char *joined = spec_namespace_path(call->document, "network");

	if (joined)
		return own_stack(call, joined, release, err);
	/* Only a hook, beside our own, could give a new namespace an interface. */
	return json_count(json_get(call->document, "hooks.prestart")) +
	                               json_count(json_get(call->document, "hooks.createRuntime")) >
	                       1
	               ? "sandbox"
	               : "none";
}
