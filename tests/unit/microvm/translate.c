#include "runtime/microvm/translate.h"

#include "base/text.h"
#include "tests/unit/support.h"

#define MIB (INT64_C(1) << 20)

static const char workload[] =
        "{'ociVersion':'1.2.1','hostname':'h','root':{'path':'rootfs','readonly':true},"
        "'annotations':{'a':'b'},'hooks':{'prestart':[{'path':'/hook'}]},"
        "'process':{'args':['workload'],'env':['LD_PRELOAD=/x.so'],'user':{'uid':7,'gid':7},"
        "'noNewPrivileges':true,'apparmorProfile':'p'},"
        "'mounts':[{'destination':'/tmp','type':'tmpfs'},"
        "{'destination':'/usr','type':'bind','source':'/srv/a','options':['rbind','noexec']},"
        "{'destination':'/b','source':'b','options':['bind','ro']}],"
        "'linux':{'namespaces':[{'type':'network','path':'/ns'},{'type':'pid'}],"
        "'seccomp':{'defaultAction':'SCMP_ACT_ERRNO'},'sysctl':{'kernel.shmmax':'1'},"
        "'resources':{'pids':{'limit':5},'memory':{'limit':67108864,'swap':67108865}}}}";

static struct microvm_settings settings = { .qemu = "/usr/bin/qemu",
	                                    .virtiofsd = "/usr/bin/fs",
	                                    .boot_dir = "/files" };
static const struct size_defaults defaults = { .memory = 1024 * MIB, .cpus = 1, .host_cpus = 4 };

static struct translation translation_of(const char *text)
{
	const struct json *spec = test_json(text);

	return (struct translation){ spec, &settings, size_for(spec, &defaults), "/bundle",
		                     "/jail" };
}

static const struct json *mount_at(const struct json *spec, const char *destination)
{
	json_each(mount, json_get(spec, "mounts"))
		if (text_is(json_get_text(mount, "destination"), destination))
			return mount;
	return NULL;
}

Test(microvm_translate, the_guest_gets_the_tier_and_no_host_path)
{
	struct translation translation = translation_of(workload);
	const struct json *guest = translate_for_guest(&translation);

	expect_json(json_get(guest, "process"), "{'args':['workload'],'env':['LD_PRELOAD=/x.so'],"
	                                        "'user':{'uid':7,'gid':7},'noNewPrivileges':true}");
	expect_json(json_get(guest, "root"), "{'path':'/root','readonly':true}");
	expect_json(json_get(guest, "linux.seccomp"), "{'defaultAction':'SCMP_ACT_ERRNO'}");
	expect_json(json_get(guest, "linux.resources"),
	            "{'memory':{'limit':67108864},'pids':{'limit':5}}");
	expect_json(json_get(mount_at(guest, "/usr"), "options"), "['rbind','noexec']");
	expect_json(json_get(mount_at(guest, "/b"), "source"), "'/share/mount-1'");
	cr_expect_null(json_get(guest, "hooks"));
}

Test(microvm_translate, the_jail_gets_nothing_that_an_image_can_choose)
{
	struct translation translation = translation_of(workload);
	const struct json *jail = translate_for_jail(&translation);
	const char *text = json_print(jail, JSON_COMPACT).data;

	cr_expect(!strstr(text, "workload") && !strstr(text, "LD_PRELOAD") &&
	                  !strstr(text, "shmmax"),
	          "%s", text);
	cr_expect(!mount_at(jail, "/usr") && !mount_at(jail, "/b") && !mount_at(jail, "/tmp"));
	expect_json(json_get(jail, "hooks"), "{'prestart':[{'path':'/hook'}]}");
	expect_json(json_get(jail, "linux.namespaces"),
	            "[{'type':'pid'},{'type':'mount'},{'type':'network','path':'/ns'}]");
}

Test(microvm_translate, what_is_read_only_is_so_on_the_host)
{
	struct translation translation = translation_of(workload);
	const struct json *jail = translate_for_jail(&translation);

	expect_json(mount_at(jail, "/private/share/image"),
	            "{'destination':'/private/share/image','type':'bind','source':'/bundle/rootfs',"
	            "'options':['rbind','ro','rro','nosuid','nodev']}");
	expect_json(mount_at(jail, "/private/share/mount-1"),
	            "{'destination':'/private/share/mount-1','type':'bind','source':'/bundle/b',"
	            "'options':['ro','rro','nosuid','nodev','bind','rprivate']}");
	cr_expect_not(translate_is_read_only(mount_at(jail, "/private/share/mount-0")));
}

Test(microvm_translate, the_jail_has_room_for_the_vm_and_no_more_swap_than_was_asked)
{
	struct translation translation = translation_of(workload);
	const struct json *resources =
	        json_get(translate_for_jail(&translation), "linux.resources");
	int64_t limit = json_get_int(resources, "memory.limit", 0);

	cr_expect_eq(translation.size.guest_mib, 64 + 2 + 96);
	cr_expect_eq(limit, (translation.size.guest_mib + 96) * MIB);
	cr_expect_eq(json_get_int(resources, "memory.swap", 0), limit + 1);
	cr_expect_eq(json_get_int(resources, "pids.limit", 0), translation.size.jail_tasks);
}

Test(microvm_translate, only_a_kvm_guest_s_jail_has_the_device)
{
	struct translation translation = translation_of(workload);

	expect_contains(json_print(translate_for_jail(&translation), JSON_COMPACT).data,
	                "/dev/kvm");
	settings.emulated = true;
	cr_expect_null(json_get(translate_for_jail(&translation), "linux.devices"));
	expect_json(json_get(translate_for_jail(&translation), "linux.resources.devices"),
	            "[{'allow':false,'access':'rwm'}]");
}

Test(microvm_translate, a_sandbox_runs_nothing_of_its_image)
{
	struct translation translation = translation_of(workload);

	translation.is_sandbox = true;

	const struct json *jail = translate_for_jail(&translation);

	expect_json(json_get(jail, "process.args"), "['/runtier-vmm','hold']");
	expect_json(json_get(jail, "process.capabilities.bounding"), "[]");
	cr_expect_null(strstr(json_print(jail, JSON_COMPACT).data, "/bundle"));
}

Test(microvm_size, cpus_follow_the_quota_and_the_cpuset_within_the_host_s)
{
	const struct {
		const char *cpu;
		int64_t expected;
	} rows[] = {
		{ "{}", 1 },
		{ "{'quota':-1}", 1 },
		{ "{'quota':10000,'period':100000}", 1 },
		{ "{'quota':200000}", 2 },
		{ "{'quota':200001,'period':100000}", 3 },
		{ "{'quota':9223372036854775807,'period':1}", 4 },
		{ "{'cpus':'0-1,5'}", 3 },
		{ "{'cpus':'0-1','quota':400000}", 2 },
		{ "{'cpus':'0-9223372036854775807'}", 4 },
		{ "{'cpus':'junk'}", 1 },
	};

	for (size_t i = 0; i < LENGTH(rows); i++) {
		const char *spec = arena_printf(test_arena(), "{'linux':{'resources':{'cpu':%s}}}",
		                                rows[i].cpu);

		cr_expect_eq(size_for(test_json(spec), &defaults).cpus, rows[i].expected, "%s",
		             rows[i].cpu);
	}
}

Test(microvm_size, memory_has_a_default_and_does_not_overflow)
{
	struct size unlimited = size_for(test_json("{}"), &defaults);
	struct size huge = size_for(
	        test_json("{'linux':{'resources':{'memory':{'limit':9223372036854775807}}}}"),
	        &defaults);

	cr_expect(unlimited.workload_bytes == defaults.memory && unlimited.jail_bytes == 0);
	cr_expect(huge.jail_bytes > huge.workload_bytes && huge.workload_bytes > 0);
}
