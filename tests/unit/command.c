#include "command/command.h"
#include "tests/unit/support.h"

/* The command line that the runtime would get, or the error. */
static const char *rewritten(const char *line)
{
	static struct error err;
	struct strv words = strv_split(test_arena(), line, " "), argv = { 0 };
	struct command command;

	if (!command_parse(test_arena(), words.items ? words.items : (const char *[]){ NULL },
	                   &command, &err))
		return err.text;
	command_write(&command, &argv);
	return strv_join(test_arena(), &argv, " ");
}

Test(command, what_engines_send_goes_on_as_it_came)
{
	const struct strv lines =
	        STRV("--root /r --log /l --log-format json --systemd-cgroup start id",
	             "create --bundle /b --pid-file /p --console-socket /s id",
	             "exec --process /f --console-socket /s --detach --pid-file /p id",
	             "update --resources=- id", "kill --all id 9", "delete --force id",
	             "ps --format json id", "ps id -e -f", "--rootless=auto features",
	             "restore --image-path /i --tcp-close --network-lock skip id",
	             "checkpoint --network-lock nftables id", "create --no-subreaper id",
	             "checkpoint --image-path /i --leave-running --empty-ns network id");

	strv_each(line, &lines)
		cr_expect_str_eq(rewritten(line), line);
}

Test(command, every_spelling_becomes_one)
{
	static const char *const cases[][2] = {
		{ "-root=/r --tier standard --policy /p create -b /b id",
		  "--root /r create --bundle /b id" },
		{ "create id -bundle=/b --no-pivot=false", "create --bundle /b id" },
		{ "create --bundle /a --b=/b -- id", "create --bundle /b id" },
		{ "run -f /c id", "run --config /c id" },
		{ "run -d=true id", "run --detach id" },
		{ "update -r - id", "update --resources=- id" },
		{ "exec -t -e A=1 -e B=2 id ls --cap X -h",
		  "exec --tty --env A=1 --env B=2 id ls --cap X -h" },
		{ "exec id -- ls -- a", "exec id ls -- a" },
		{ "exec --cwd --user id ls", "exec --cwd=--user id ls" },
		{ "kill --future id TERM", "kill --future id TERM" },
		{ "create -h", "help" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		cr_expect_str_eq(rewritten(cases[i][0]), cases[i][1]);
}

Test(command, doubt_is_refused)
{
	static const char *const cases[][2] = {
		{ "", "no verb" },
		{ "init", "unknown verb" },
		{ "create --future id", "unknown flag --future for create" },
		{ "--network=host start id", "unknown flag --network for start" },
		{ "exec -dt id ls", "unknown flag --dt" },
		{ "exec --proc /f id", "unknown flag --proc" },
		{ "delete --future value id", "unknown flag --future" },
		{ "kill ---root=/x id", "one or two dashes" },
		{ "create --bundle", "needs a value" },
		{ "create --no-pivot=maybe id", "takes true or false" },
		{ "create a b", "too many arguments" },
		{ "start", "needs a container id" },
		{ "create ../x", "not a plain name" },
		{ "delete ..", "not a plain name" },
		{ "create -- --bundle", "not a plain name" },
		{ "kill -- id --all", "is no argument" },
		{ "--policy /a --policy /b create id", "given twice" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_contains(rewritten(cases[i][0]), cases[i][1]);
}

Test(command, an_error_keeps_the_log_and_shows_no_value)
{
	struct command command;
	struct error err;

	cr_assert_not(command_parse(
	        test_arena(),
	        (const char *[]){ "--log", "/l", "exec", "--secret=hunter2", "id", NULL }, &command,
	        &err));
	cr_expect_str_eq(options_value(&command.globals, "log"), "/l");
	cr_expect_null(strstr(err.text, "hunter2"));
}
