#include "runtime/microvm/parts.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "runtime/microvm/kernel.h"
#include "runtime/microvm/layout.h"

#define GUEST_INIT PKGLIBEXECDIR "/runtier-guest"

enum {
	TOOL_TIMEOUT_MS = 60000,
	PART_SIZE_MAX = 256 << 20
};

/* Not every kernel can decompress its own modules, and an emulated one is slow at it. */
static const struct {
	const char *suffix, *program;
} decompressors[] = {
	{ ".gz", "/usr/bin/gzip" },
	{ ".xz", "/usr/bin/xz" },
	{ ".zst", "/usr/bin/zstd" },
};

/* Returns the program's exit status, or -1. */
static int run_tool(struct arena *arena, const struct strv *argv, struct buffer *output,
                    struct error *err)
{
	struct buffer errors;
	int status = spawn_wait(
	        arena,
	        &(struct spawn){ argv, TOOL_TIMEOUT_MS, .output = output, .errors = &errors }, err);

	if (status > 0)
		error_set(err, "%s says: %.*s", path_base(argv->items[0]),
		          (int)strcspn(errors.data, "\n"), errors.data);
	return status;
}

/* Adds the absolute paths that a program prints. Returns its exit status, or -1. */
static int collect_paths(struct arena *arena, const struct strv *argv, struct strv *paths,
                         struct error *err)
{
	struct buffer output;
	int status = run_tool(arena, argv, &output, err);

	if (status != 0)
		return status;

	struct strv words = strv_split(arena, output.data, " \t\n");

	strv_each(word, &words)
		if (word[0] == '/')
			strv_add_once(arena, paths, word);
	return 0;
}

static struct part module_part(struct arena *arena, const char *path, const char *folder,
                               size_t number)
{
	char *target = arena_printf(arena, "%s/%02zu-%s", folder, number, path_base(path));
	struct part part = { path_clean(arena, path), .target = target };

	for (size_t i = 0; i < LENGTH(decompressors); i++)
		if (text_ends(path, decompressors[i].suffix)) {
			part.decompressor = decompressors[i].program;
			*strrchr(target, '.') = '\0';
		}
	return part;
}

/* Each feature gets the modules that no earlier one has, numbered in the order of loading. */
static bool add_modules(struct arena *arena, const struct kernel *kernel, struct parts *parts,
                        struct error *err)
{
	struct strv paths = { 0 };

	for (const struct kernel_feature *feature = kernel_features; feature->option; feature++) {
		const struct strv argv = STRV("/sbin/modprobe", "--config=/dev/null",
		                              "--show-depends", "--dirname", kernel->module_root,
		                              "--set-version", kernel->release, feature->module);
		size_t first = paths.count;

		if (!kernel_may_need_module(arena, kernel, feature))
			continue;
		if (collect_paths(arena, &argv, &paths, err) != 0 && !feature->optional)
			return error_wrap(err, "cannot find the module %s of Linux %s",
			                  feature->module, kernel->release);
		for (size_t i = first; i < paths.count; i++)
			array_push(arena, parts,
			           module_part(arena, paths.items[i], feature->folder, i));
	}
	return true;
}

static bool add_crun(struct arena *arena, const char *crun, struct parts *parts, struct error *err)
{
	struct strv argv = { 0 }, libraries = { 0 };

	/* ldd exits with 1 for a static program, which needs no libraries. */
	strv_add_all(arena, &argv, "/usr/bin/ldd", crun, NULL);
	if (collect_paths(arena, &argv, &libraries, err) < 0)
		return false;
	array_push(arena, parts, (struct part){ crun, .target = GUEST_CRUN });
	strv_each(library, &libraries)
		array_push(arena, parts, (struct part){ library, .target = library });
	return true;
}

bool parts_find(struct arena *arena, const char *kernel_path, const char *crun, struct parts *parts,
                struct error *err)
{
	struct kernel kernel;

	if (!kernel_find(arena, kernel_path, &kernel, err))
		return false;
	*parts = (struct parts){ .release = kernel.release };
	array_push(arena, parts, (struct part){ .source = kernel.path });
	array_push(arena, parts, (struct part){ GUEST_INIT, .target = "/init" });
	return add_modules(arena, &kernel, parts, err) && add_crun(arena, crun, parts, err);
}

bool parts_read(struct arena *arena, const struct part *part, struct buffer *content,
                struct error *err)
{
	const struct strv argv = STRV(part->decompressor, "--decompress", "--stdout", part->source);

	if (!part->decompressor)
		return file_read(arena, part->source, PART_SIZE_MAX, content, err);
	if (access(part->decompressor, X_OK) < 0)
		return error_advise(err, "install it", "%s is compressed, and %s is missing",
		                    part->source, part->decompressor);
	return run_tool(arena, &argv, content, err) == 0 ||
	       error_wrap(err, "cannot decompress %s", part->source);
}
