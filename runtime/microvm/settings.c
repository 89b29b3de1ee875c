#include "runtime/microvm/settings.h"

#include <unistd.h>

#include "base/text.h"
#include "runtime/runtime.h"

#define DEFAULT_BOOT_DIR LOCALSTATEDIR "/lib/runtier/microvm"

enum {
	DEFAULT_BOOT_TIMEOUT = 60,
	DEFAULT_MEMORY = 1 << 30,
	DEFAULT_CPUS = 1
};

static const struct strv accelerators = STRV("kvm", "emulated");
static const struct strv virtiofsd_paths =
        STRV("/usr/lib/qemu/virtiofsd", "/usr/libexec/virtiofsd");

const struct key settings_keys[] = {
	{ "accelerator", key_choice, KEY_UNSTORED, .choices = &accelerators },
	{ "kernel", key_path, .offset = KEY_UNSTORED },
	{ "boot_dir", key_path, .offset = KEY_UNSTORED },
	{ "boot_timeout", key_int, KEY_UNSTORED, .least = 1, .most = 3600 },
	{ "memory", key_size, .offset = KEY_UNSTORED },
	{ "cpus", key_int, KEY_UNSTORED, .least = 1, .most = 64 },
	{ 0 },
};

const char *settings_find_runtime(struct arena *arena, const struct policy *policy,
                                  const char *name, struct error *err)
{
	struct runtime_config config = *policy_runtime(policy, name);

	if (runtime_locate(arena, &config, err))
		return config.path;
	error_wrap(err, "a microVM needs %s", name);
	return NULL;
}

static const char *find_virtiofsd(void)
{
	strv_each(path, &virtiofsd_paths)
		if (access(path, X_OK) == 0)
			return path;
	return NULL;
}

bool settings_complete(const struct policy *policy, struct runtime_config *config,
                       struct error *err)
{
	const char *runc = settings_find_runtime(config->settings->arena, policy, "runc", err);
	const char *virtiofsd = find_virtiofsd();

	if (!runc)
		return false;
	if (!virtiofsd)
		return error_advise(err, "install it, or on Debian 12 qemu-system-common",
		                    "virtiofsd is not installed");
	if (access(MICROVM_VMM, X_OK) < 0)
		return error_advise(err, "install runtier-microvm",
		                    MICROVM_VMM " is not installed");
	json_set_text(config->settings, "runc", runc);
	json_set_text(config->settings, "virtiofsd", virtiofsd);
	return true;
}

struct microvm_settings settings_read(const struct runtime_config *config)
{
	const struct json *keys = config->settings, *memory = json_get(keys, "memory");
	const char *boot_dir = json_get_text(keys, "boot_dir");
	struct microvm_settings settings = {
		.qemu = config->path,
		.virtiofsd = json_get_text(keys, "virtiofsd"),
		.runc = json_get_text(keys, "runc"),
		.kernel = json_get_text(keys, "kernel"),
		.boot_dir = boot_dir ? boot_dir : DEFAULT_BOOT_DIR,
		.boot_timeout = json_get_int(keys, "boot_timeout", DEFAULT_BOOT_TIMEOUT),
		.cpus = json_get_int(keys, "cpus", DEFAULT_CPUS),
		.emulated = text_is(json_get_text(keys, "accelerator"), "emulated"),
	};

	if (!memory || !text_to_size(memory->text, &settings.memory) || settings.memory == 0)
		settings.memory = DEFAULT_MEMORY;
	return settings;
}
