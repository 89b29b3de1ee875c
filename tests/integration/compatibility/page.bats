#!/usr/bin/env bats
# The page's table, the file "expected" and the tests of table.bats name the same rows and outcomes.

load ../lib/harness
load rows

# The page's rows start with a name in backquotes, and have a description before their outcomes.
page_rows() {
	sed -n '/^## The table/,/^## /p' "$RUNTIER_TOP/docs/compatibility.md" | grep '^| `' | cut -d '|' -f 2,4- |
		sed -E 's/`//g; s/^ +| *\|$//g; s/ *\| */\t/g'
}

@test "the page's table shows the expected outcome of every cell" {
	diff <(expected_rows) <(page_rows)
}

@test "the page's tables have the columns in the order of the tests" {
	assert_equal "$(grep '^| Workload' "$RUNTIER_TOP/docs/compatibility.md" | cut -d '|' -f 4- | tr -d '|' |
		sort -u | xargs)" "${COLUMNS_OF_TABLE[*]}"
}

@test "the page's totals count the cells that work" {
	local totals
	totals=$(expected_rows | awk -F '\t' '{ for (i = 2; i <= NF; i++) works[i] += $i == "yes" }
		END { printf "| Of %d |", NR; for (i = 2; i <= NF; i++) printf " %d |", works[i] }')
	grep -Fx "$totals" "$RUNTIER_TOP/docs/compatibility.md" || fail "no line '$totals'"
}

@test "every row has a test, and an outcome for each column" {
	diff <(expected_rows | cut -f 1 | sort) <(grep -oP '^@test "\K[^"]+' "$LANE/table.bats" | sort)
	assert_equal "$(expected_rows | awk -F '\t' '{ print NF - 1 }' | sort -u)" ${#COLUMNS_OF_TABLE[@]}
}
