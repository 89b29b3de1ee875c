#include <errno.h>

#include "base/path.h"
#include "base/spawn.h"
#include "base/text.h"
#include "tests/unit/support.h"

Test(base, paths_are_cleaned_and_compared_by_component)
{
	cr_expect_str_eq(path_clean(test_arena(), "a//b/./../../../c/"), "/c");
	cr_expect_str_eq(path_clean(test_arena(), "/.."), "/");
	cr_expect_str_eq(path_within("/etc/ssh", "/etc"), "/ssh");
	cr_expect_null(path_within("/etcetera", "/etc"));
}

Test(base, printable_text_cannot_steer_a_terminal)
{
	cr_expect_str_eq(text_printable(test_arena(), "a\n\033[2J\xc2\x9b\xff \xc3\xa9"),
	                 "a\\x0a\\x1b[2J\\xc2\\x9b\\xff \xc3\xa9");
}

Test(base, numbers_are_read_whole_or_not_at_all)
{
	int64_t value = 7;

	cr_expect_not(text_to_int("1 ", &value) || text_to_int("+1", &value) ||
	              text_to_int("9223372036854775808", &value));
	cr_expect_not(text_to_size("1e3", &value) || text_to_size("1X", &value) ||
	              text_to_size("-1m", &value));
	cr_expect_eq(value, 7);
	cr_expect(text_to_int("-9223372036854775808", &value) && value == INT64_MIN);
	cr_expect(text_to_size("512m", &value) && value == 512 << 20);
}

Test(base, spawning_gives_the_status_the_output_or_the_reason)
{
	struct buffer output;
	struct error err;

	cr_expect_eq(spawn_wait(test_arena(),
	                        &(struct spawn){
	                                &(struct strv)STRV("/bin/sh", "-c", "echo hi; exit 127"), 0,
	                                &output },
	                        &err),
	             127);
	cr_expect_str_eq(output.data, "hi\n");
	cr_expect_eq(spawn_wait(test_arena(),
	                        &(struct spawn){ &(struct strv)STRV("/absent"), 0, &output }, &err),
	             -1);
	cr_expect_eq(err.code, ENOENT);
	cr_expect_eq(
	        spawn_wait(test_arena(),
	                   &(struct spawn){ &(struct strv)STRV("/bin/sleep", "60"), 20, &output },
	                   &err),
	        -1);
	cr_expect_eq(err.code, ETIMEDOUT);
}
