/* Profiles are compiled as runtimes compile them, and the filter is run on each call. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "seccomp/allowed.h"
#include "tests/unit/support.h"

#define THREAD_FLAGS                                                                               \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS)

#ifdef __x86_64__
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#define OTHER_ARCH AUDIT_ARCH_AARCH64
#define COMPAT_ARCH AUDIT_ARCH_I386
#define COMPAT_NAME "SCMP_ARCH_X86"
#else
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#define OTHER_ARCH AUDIT_ARCH_X86_64
#define COMPAT_ARCH AUDIT_ARCH_ARM
#define COMPAT_NAME "SCMP_ARCH_ARM"
#endif

static uint32_t action_of(const char *name, int64_t errno_value)
{
	if (text_is(name, "SCMP_ACT_ALLOW"))
		return SCMP_ACT_ALLOW;
	return text_is(name, "SCMP_ACT_ERRNO") ? SCMP_ACT_ERRNO(errno_value) : SCMP_ACT_KILL;
}

static bool add_rule(scmp_filter_ctx filter, const struct json *rule, uint32_t otherwise)
{
	static const char *const ops[] = { "", "NE", "LT", "LE", "EQ", "GE", "GT", "MASKED_EQ" };
	uint32_t action =
	        action_of(json_get_text(rule, "action"), json_get_int(rule, "errnoRet", EPERM));
	struct scmp_arg_cmp args[6];
	unsigned count = 0;

	json_each(arg, json_get(rule, "args")) {
		enum scmp_compare op = SCMP_CMP_NE;

		while (!text_is(text_after(json_get_text(arg, "op"), "SCMP_CMP_"), ops[op]))
			op++;
		args[count++] = (struct scmp_arg_cmp){ (unsigned)json_get_int(arg, "index", 0), op,
			                               (uint64_t)json_get_int(arg, "value", 0),
			                               (uint64_t)json_get_int(arg, "valueTwo", 0) };
	}
	json_each(name, json_get(rule, "names")) {
		int call = seccomp_syscall_resolve_name(name->text);

		if (action != otherwise && call != __NR_SCMP_ERROR &&
		    seccomp_rule_add_array(filter, action, call, count, args) < 0)
			return false;
	}
	return true;
}

/* NULL if libseccomp refuses the profile. */
static const struct sock_filter *compile(const struct json *profile)
{
	uint32_t otherwise = action_of(json_get_text(profile, "defaultAction"),
	                               json_get_int(profile, "defaultErrnoRet", EPERM));
	scmp_filter_ctx filter = seccomp_init(otherwise);
	AUTO_CLOSE int fd = memfd_create("filter", 0);
	struct buffer program = { 0 };
	struct error err;
	bool added = true;

	if (json_has_text(json_get(profile, "architectures"), COMPAT_NAME))
		seccomp_arch_add(filter, COMPAT_ARCH);
	json_each(rule, json_get(profile, "syscalls"))
		added = added && add_rule(filter, rule, otherwise);
	if (added && seccomp_export_bpf(filter, fd) == 0 && lseek(fd, 0, SEEK_SET) == 0)
		file_read_fd(test_arena(), fd, "filter", 1 << 20, &program, &err);
	seccomp_release(filter);
	return (const struct sock_filter *)program.data;
}

static uint32_t evaluate(const struct sock_filter *op, struct seccomp_data call)
{
	for (uint32_t a = 0;; op++) {
		switch (op->code) {
		case BPF_LD | BPF_W | BPF_ABS:
			memcpy(&a, (char *)&call + op->k, sizeof(a));
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			a &= op->k;
			break;
		case BPF_JMP | BPF_JA:
			op += op->k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
			op += a == op->k ? op->jt : op->jf;
			break;
		case BPF_JMP | BPF_JGT | BPF_K:
			op += a > op->k ? op->jt : op->jf;
			break;
		case BPF_JMP | BPF_JGE | BPF_K:
			op += a >= op->k ? op->jt : op->jf;
			break;
		default:
			cr_assert_eq(op->code, BPF_RET | BPF_K);
			return op->k;
		}
	}
}

static uint32_t answer(const struct sock_filter *filter, const char *name, uint64_t first,
                       uint64_t third)
{
	return evaluate(filter, (struct seccomp_data){ seccomp_syscall_resolve_name(name),
	                                               seccomp_arch_native(),
	                                               0,
	                                               { first, 0, third } });
}

static bool allows(const struct sock_filter *filter, const char *name, uint64_t first)
{
	return answer(filter, name, first, 0) == SCMP_ACT_ALLOW;
}

static struct json *narrow(const struct json *profile, struct seccomp_policy policy,
                           const char *capabilities)
{
	struct error err;

	return profile_narrow(
	        test_arena(), profile, &policy,
	        test_json(arena_printf(test_arena(), "{'capabilities':{'bounding':[%s]}}",
	                               capabilities)),
	        &err);
}

static const struct json *profile_of(const char *engine)
{
	struct error err;
	struct buffer text =
	        test_fixture(arena_printf(test_arena(), "specs/%s/default.json", engine));

	return json_get(json_parse(test_arena(), text, JSON_STRICT, &err), "linux.seccomp");
}

Test(seccomp, threads_work_and_the_risky_calls_do_not_whatever_the_engine_sent)
{
	const struct json *const profiles[] = { NULL, profile_of("docker-20"),
		                                profile_of("docker-28"), profile_of("podman-4.3"),
		                                test_json("{'defaultAction':'SCMP_ACT_ALLOW'}") };
	const struct strv denied =
	        STRV("io_uring_setup", "keyctl", "add_key", "bpf", "perf_event_open", "userfaultfd",
	             "unshare", "setns", "mount", "chroot", "open_by_handle_at", "init_module");

	for (size_t i = 0; i < LENGTH(profiles); i++) {
		const struct sock_filter *filter =
		        compile(narrow(profiles[i], (struct seccomp_policy){ 0 }, ""));

		cr_assert(filter);
		cr_expect(allows(filter, "clone", THREAD_FLAGS) && allows(filter, "futex", 0) &&
		          allows(filter, "socket", AF_INET6));
		cr_expect_eq(answer(filter, "clone3", 0, 0), SCMP_ACT_ERRNO(ENOSYS), "profile %zu",
		             i);
		cr_expect_not(allows(filter, "clone", CLONE_NEWUSER) ||
		              allows(filter, "socket", AF_VSOCK) ||
		              allows(filter, "socket", AF_ALG) ||
		              allows(filter, "socket", 1ULL << 32 | AF_VSOCK) ||
		              allows(filter, "socket", AF_PACKET));
		strv_each(name, &denied)
			cr_expect_not(allows(filter, name, CLONE_NEWUSER), "profile %zu allows %s",
			              i, name);
	}
}

Test(seccomp, newer_calls_that_are_harmless_stay_allowed)
{
	const struct strv calls = STRV("cachestat", "getxattrat", "setxattrat", "listxattrat",
	                               "removexattrat", "io_pgetevents", "statmount", "listmount",
	                               "process_mrelease", "remap_file_pages", "uretprobe");
	struct json *profile = test_json("{'defaultAction':'SCMP_ACT_ERRNO','syscalls':["
	                                 "{'action':'SCMP_ACT_ALLOW'}]}");

	json_set(json_item(json_get(profile, "syscalls"), 0), "names",
	         json_from_strv(test_arena(), &calls));

	struct strv kept = profile_allowed_names(test_arena(),
	                                         narrow(profile, (struct seccomp_policy){ 0 }, ""));

	strv_each(name, &calls)
		cr_expect(strv_has(&kept, name), "%s", name);
}

Test(seccomp, a_call_that_only_we_deny_is_absent_so_that_programs_fall_back)
{
	const struct strv absent =
	        STRV("vmsplice", "name_to_handle_at", "memfd_secret", "fanotify_mark");
	const struct strv forbidden = STRV("chroot", "unshare", "init_module", "swapon");
	const struct sock_filter *filter =
	        compile(narrow(profile_of("docker-28"), (struct seccomp_policy){ 0 }, ""));

	strv_each(name, &absent)
		cr_expect_eq(answer(filter, name, 0, 0), SCMP_ACT_ERRNO(ENOSYS), "%s", name);
	strv_each(name, &forbidden)
		cr_expect_eq(answer(filter, name, 0, 0), SCMP_ACT_ERRNO(EPERM), "%s", name);
}

Test(seccomp, a_call_that_needs_a_capability_follows_it)
{
	cr_expect(allows(compile(narrow(profile_of("docker-28"), (struct seccomp_policy){ 0 },
	                                "'CAP_SYS_CHROOT'")),
	                 "chroot", 0));
}

Test(seccomp, the_policy_adds_calls_to_our_list_but_not_to_an_engines)
{
	struct seccomp_policy policy = { .allow = STRV("io_uring_setup") };

	cr_expect(allows(compile(narrow(NULL, policy, "")), "io_uring_setup", 0));
	cr_expect_not(
	        allows(compile(narrow(profile_of("docker-28"), policy, "")), "io_uring_setup", 0));
}

/* The numbers come from the kernel's headers, so this does not take libseccomp's word for them. */
Test(seccomp, the_filter_holds_the_kernels_own_numbers)
{
	const struct json *const profiles[] = { NULL, profile_of("docker-28") };
	const int needed[] = {
		SYS_openat,      SYS_newfstatat,   SYS_ppoll,           SYS_pselect6,
		SYS_epoll_pwait, SYS_dup3,         SYS_pipe2,           SYS_renameat,
		SYS_faccessat,   SYS_mmap,         SYS_clone,           SYS_execve,
		SYS_wait4,       SYS_rt_sigreturn, SYS_sync_file_range, SYS_fadvise64
	};
	const int risky[] = { SYS_mount,  SYS_unshare,        SYS_setns,      SYS_bpf,
		              SYS_keyctl, SYS_io_uring_setup, SYS_kexec_load, SYS_finit_module };

	for (size_t i = 0; i < LENGTH(profiles); i++) {
		const struct sock_filter *filter =
		        compile(narrow(profiles[i], (struct seccomp_policy){ 0 }, ""));

		for (size_t n = 0; n < LENGTH(needed); n++) {
			cr_expect_eq(
			        evaluate(filter, (struct seccomp_data){ needed[n], NATIVE_ARCH }),
			        SCMP_ACT_ALLOW, "call %d", needed[n]);
			cr_expect_eq(
			        evaluate(filter, (struct seccomp_data){ needed[n], OTHER_ARCH }),
			        SCMP_ACT_KILL, "call %d", needed[n]);
		}
		for (size_t n = 0; n < LENGTH(risky); n++)
			cr_expect_neq(
			        evaluate(filter, (struct seccomp_data){ risky[n], NATIVE_ARCH }),
			        SCMP_ACT_ALLOW, "call %d", risky[n]);
	}
}

Test(seccomp, programs_of_32_bits_run_only_if_the_policy_asks)
{
	struct seccomp_data mmap2 = { seccomp_syscall_resolve_name_arch(COMPAT_ARCH, "mmap2"),
		                      COMPAT_ARCH };
	struct json *docker = json_copy(test_arena(), profile_of("docker-28"));
	const struct json *const profiles[] = { NULL, docker };

	/* The fixture is from x86-64. On arm64, Docker names ARM. */
	json_append_text(json_get(docker, "architectures"), COMPAT_NAME);
	for (size_t i = 0; i < LENGTH(profiles); i++) {
		cr_expect_neq(
		        evaluate(compile(narrow(profiles[i], (struct seccomp_policy){ 0 }, "")),
		                 mmap2),
		        SCMP_ACT_ALLOW);
		cr_expect_eq(evaluate(compile(narrow(profiles[i],
		                                     (struct seccomp_policy){ .allow_32bit = true },
		                                     "")),
		                      mmap2),
		             SCMP_ACT_ALLOW);
	}
}

Test(seccomp, a_denial_under_a_default_that_allows_survives)
{
	const struct sock_filter *filter =
	        compile(narrow(test_json("{'defaultAction':'SCMP_ACT_ALLOW','syscalls':[{'names':['"
	                                 "mkdirat'],'action':'SCMP_ACT_KILL'},"
	                                 "{'names':['kill','socket'],'action':'SCMP_ACT_ERRNO','"
	                                 "args':[{'index':0,'value':2,'op':'SCMP_CMP_EQ'}]}]}"),
	                       (struct seccomp_policy){ 0 }, ""));

	cr_expect_eq(answer(filter, "mkdirat", 0, 0), SCMP_ACT_KILL);
	cr_expect(allows(filter, "kill", 3) && allows(filter, "socket", AF_UNIX));
	cr_expect_not(allows(filter, "kill", 2) || allows(filter, "socket", 2));
}

Test(seccomp, a_profile_that_defers_to_another_process_is_refused)
{
	cr_expect_null(narrow(test_json("{'defaultAction':'SCMP_ACT_NOTIFY'}"),
	                      (struct seccomp_policy){ 0 }, ""));
	cr_expect_null(narrow(test_json("{'defaultAction':'SCMP_ACT_ERRNO','syscalls':[{'names':['"
	                                "bpf'],'action':'SCMP_ACT_TRACE'}]}"),
	                      (struct seccomp_policy){ 0 }, ""));
}

Test(seccomp, every_name_in_our_list_is_a_system_call)
{
	/* These are newer than libseccomp 2.5.4. */
	const struct strv recent =
	        STRV("fchmodat2", "map_shadow_stack", "mseal", "futex_wait", "futex_wake",
	             "futex_requeue", "cachestat", "getxattrat", "setxattrat", "listxattrat",
	             "removexattrat", "statmount", "listmount", "uretprobe");

	for (const struct allowed_group *group = allowed_groups; group->names; group++) {
		struct strv names = strv_split(test_arena(), group->names, " ");

		strv_each(name, &names)
			cr_expect(profile_knows_call(name) || strv_has(&recent, name), "%s", name);
	}
}

static const char *const calls[] = { "socket", "clone", "personality", "kill", "bpf" };
static const uint64_t values[] = { 0, 1, 2, 8, 9, 16, 40, CLONE_VM, CLONE_NEWUSER };

static struct json *random_profile(void)
{
	static const char *const actions[] = { "ALLOW", "ALLOW", "ERRNO", "KILL" };
	static const char *const ops[] = { "EQ", "NE", "LT", "GE", "MASKED_EQ" };
	struct json *profile = test_json(arena_printf(
	        test_arena(), "{'defaultAction':'SCMP_ACT_%s','syscalls':[]}", test_pick(actions)));

	for (unsigned count = test_random(4); count > 0; count--) {
		struct json *rule = test_json(
		        arena_printf(test_arena(), "{'names':['%s'],'action':'SCMP_ACT_%s'}",
		                     test_pick(calls), test_pick(actions)));

		for (unsigned index = 0; index <= 2; index += 2)
			if (test_random(2))
				json_append(
				        json_ensure(rule, "args", JSON_ARRAY),
				        test_json(arena_printf(test_arena(),
				                               "{'index':%u,'value':%lu,'valueTwo':"
				                               "%lu,'op':'SCMP_CMP_%s'}",
				                               index, test_pick(values),
				                               test_pick(values), test_pick(ops))));
		json_append(json_get(profile, "syscalls"), rule);
	}
	return profile;
}

/* libseccomp miscompiles some inputs to deny more than they say; narrowing goes by what they say.
 */
static bool says_allow(const struct json *profile, const char *call, uint64_t first, uint64_t third)
{
	struct conditions where,
	        point = { { { CONDITION_EQ, first }, { 0 }, { CONDITION_EQ, third } } };
	bool allowed = text_is(json_get_text(profile, "defaultAction"), "SCMP_ACT_ALLOW");

	json_each(rule, json_get(profile, "syscalls")) {
		if (!json_has_text(json_get(rule, "names"), call) ||
		    !conditions_read(json_get(rule, "args"), &where) ||
		    conditions_disjoint(&where, &point))
			continue;
		if (!text_is(json_get_text(rule, "action"), "SCMP_ACT_ALLOW"))
			return false;
		allowed = true;
	}
	return allowed;
}

Test(seccomp, narrowing_never_widens_and_is_idempotent, .timeout = 120)
{
	const struct sock_filter *ours = compile(narrow(NULL, (struct seccomp_policy){ 0 }, ""));
	unsigned compared = 0;

	for (unsigned round = 0; round < 2000; round++) {
		const struct json *profile = random_profile(),
		                  *narrowed = narrow(profile, (struct seccomp_policy){ 0 }, "");
		/* libseccomp can loop for ever on overlapping denials under a default that allows.
		 */
		bool lists = !text_is(json_get_text(profile, "defaultAction"), "SCMP_ACT_ALLOW");
		const struct sock_filter *before = lists ? compile(profile) : NULL;
		const struct sock_filter *after = narrowed ? compile(narrowed) : NULL;
		const char *text = json_print(profile, JSON_COMPACT).data;

		if ((lists && !before) || !after)
			continue;
		compared++;
		cr_assert(json_equal(narrow(narrowed, (struct seccomp_policy){ 0 }, ""), narrowed),
		          "%s", text);
		for (size_t i = 0; i < LENGTH(calls) * LENGTH(values) * LENGTH(values); i++) {
			const char *call = calls[i % LENGTH(calls)];
			uint64_t first = values[i / LENGTH(calls) % LENGTH(values)],
			         third = values[i / LENGTH(calls) / LENGTH(values)];
			bool asked =
			        (lists && answer(before, call, first, third) == SCMP_ACT_ALLOW) ||
			        says_allow(profile, call, first, third);

			if (answer(after, call, first, third) == SCMP_ACT_ALLOW &&
			    !(asked && allows(ours, call, first)))
				cr_assert_fail("%s(%lu, 0, %lu) under %s", call, first, third,
				               text);
		}
	}
	cr_expect_gt(compared, 1500);
}
