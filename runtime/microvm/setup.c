#include "runtime/microvm/setup.h"

#include "runtime/microvm/boot.h"
#include "runtime/microvm/kvm.h"
#include "runtime/microvm/settings.h"
#include "runtime/runtime.h"

typedef bool boot_action(struct arena *arena, const char *folder, const struct parts *parts,
                         struct error *err);

static bool with_parts(struct arena *arena, const struct policy *policy, boot_action *action,
                       const char **summary, struct error *err)
{
	struct microvm_settings settings = settings_read(policy_runtime(policy, "microvm"));
	const char *crun = settings_find_runtime(arena, policy, "crun", err);
	struct parts parts;

	if (!crun || !parts_find(arena, settings.kernel, crun, &parts, err) ||
	    !action(arena, settings.boot_dir, &parts, err))
		return false;
	*summary = arena_printf(arena, "Linux %s in %s", parts.release, settings.boot_dir);
	return true;
}

bool microvm_configure(struct arena *arena, const struct policy *policy, const char **summary,
                       struct error *err)
{
	return with_parts(arena, policy, boot_prepare, summary, err);
}

bool microvm_diagnose(struct arena *arena, const struct policy *policy, const char **summary,
                      struct error *err)
{
	struct runtime_config config = *policy_runtime(policy, "microvm");

	config.settings = json_copy(arena, config.settings);
	return runtime_locate(arena, &config, err) && settings_complete(policy, &config, err) &&
	       (settings_read(&config).emulated || kvm_check(err)) &&
	       with_parts(arena, policy, boot_check_fresh, summary, err);
}
