# Runs a page of docs/ as its reader would.

# page_commands PAGE HEADING [N]: prints the Nth indented block under that "##" heading.
page_commands() {
	awk -v heading="## $2" -v wanted="${3:-1}" '
		/^## / { here = $0 == heading }
		here && /^    / { block += !inside; inside = 1; if (block == wanted) print substr($0, 5) }
		/^[^ ]/ { inside = 0 }' "$RUNTIER_TOP/docs/$1" | grep . ||
		fail "docs/$1 has no block ${3:-1} under '$2'"
}

# page_block PAGE LANGUAGE: prints what is fenced as that language.
page_block() { sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$RUNTIER_TOP/docs/$1"; }
