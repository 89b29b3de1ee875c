#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "libexec/standin/standin.h"

static _Noreturn void usage(void)
{
	fputs("runtier-standin: bad arguments; only runtier runs this program\n", stderr);
	exit(2);
}

static const char *take(char ***args)
{
	if (!**args)
		usage();
	return *(*args)++;
}

static int take_number(char ***args)
{
	uint64_t number;

	if (!text_to_uint(take(args), &number) || number > INT_MAX)
		usage();
	return (int)number;
}

static void take_rest(struct arena *arena, char **args, struct strv *list)
{
	do
		strv_add(arena, list, take(&args));
	while (*args);
}

static int mind_container(struct minder *minder, char **args)
{
	int listener = take_number(&args);
	const char *control = take(&args);

	minder->control = *control ? control : NULL;
	take_rest(minder->arena, args, &minder->runsc);
	return container_mind(minder, listener);
}

static int mind_exec(struct minder *minder, char **args)
{
	struct strv flags = { 0 };

	for (int count = take_number(&args); count > 0; count--)
		strv_add(minder->arena, &minder->runsc, take(&args));
	take_rest(minder->arena, args, &flags);
	return exec_mind(minder, &flags);
}

int main(int argc, char **argv)
{
	char **args = argv + (argc > 0);
	const char *role = take(&args);
	int link = take_number(&args);

	if (text_is(role, "front"))
		return front_run(link);
	if (!text_is(role, "container") && !text_is(role, "exec"))
		usage();

	AUTO_ARENA struct arena *arena = arena_new();
	struct minder minder = { arena, link, .id = take(&args) };

	standin_send(link, (text_is(role, "exec") ? mind_exec : mind_container)(&minder, args));
	return EXIT_SUCCESS;
}
