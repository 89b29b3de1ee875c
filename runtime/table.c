#include "runtime/runtime.h"

extern const struct runtime runtime_runc, runtime_crun, runtime_runsc, runtime_microvm,
        runtime_krun;

static const struct runtime *const runtimes[] = {
	&runtime_runc, &runtime_crun, &runtime_runsc, &runtime_microvm, &runtime_krun,
};

const struct runtime_traits *runtime_traits_at(size_t index)
{
	return index < LENGTH(runtimes) ? &runtimes[index]->traits : NULL;
}

/* The traits are a runtime's first member. */
const struct runtime *runtime_of(const struct runtime_config *config)
{
	return (const struct runtime *)config->traits;
}

const struct tier *runtime_choose(const struct policy *policy, const struct tier *tier)
{
	if (tier->runtimes.count == 1)
		return tier;
	strv_each(name, &tier->runtimes) {
		struct runtime_config config = *policy_runtime(policy, name);

		if (runtime_locate(tier->source->arena, &config, &(struct error){ 0 }))
			return tier_on_runtime(tier, name);
	}
	return tier;
}
