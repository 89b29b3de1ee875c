#include "ctl/output.h"

#include "tests/unit/support.h"

static char *printed(const struct table *table)
{
	char *text = arena_alloc(test_arena(), 256);
	FILE *out = fmemopen(text, 256, "w");

	table_print(table, out);
	fclose(out);
	return text;
}

Test(table, columns_align_by_characters_and_lines_end_without_blanks)
{
	struct table table = { .arena = test_arena() };

	table_header(&table, &(struct strv)STRV("A", "B", "C"));
	table_row(&table);
	table_cell(&table, RED, "größe");
	table_cell(&table, PLAIN, NULL);
	table_cell(&table, PLAIN, "last");
	cr_expect_str_eq(printed(&table), "A      B  C\ngröße  -  last\n");
}

Test(table, a_cell_cannot_steer_the_terminal_or_add_a_row)
{
	struct table table = { .arena = test_arena() };

	table_row(&table);
	table_cell(&table, PLAIN, "\033[2J\nx");
	cr_expect_str_eq(printed(&table), "\\x1b[2J\\x0ax\n");
}

Test(output, a_size_takes_the_largest_exact_unit)
{
	cr_expect_str_eq(output_size(test_arena(), 512 << 20), "512 MiB");
	cr_expect_str_eq(output_size(test_arena(), 1536 << 20), "1536 MiB");
	cr_expect_str_eq(output_size(test_arena(), 1000), "1000 B");
}
