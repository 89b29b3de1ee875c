#!/usr/bin/env bats
# The manual's links.

load ../lib/harness

setup() { cd "$RUNTIER_TOP" || return; }

prose() { awk '/^```/ { fenced = !fenced; next } !fenced && !/^    /' "$1"; }
anchors() { prose "$1" | sed -En 's/^#+ //p' | sed 's/.*/\L&/; s/[^a-z0-9_ -]//g; s/ /-/g'; }

# Prints each of the page's links that leads nowhere.
broken_links() {
	local link file
	for link in $(prose "$1" | grep -oP '\]\(\K(?!https:)[^)]+'); do
		file=$(dirname "$1")/${link%#*}
		[[ $link != '#'* ]] || file=$1
		[[ -e $file ]] && { [[ $link != *'#'* ]] || anchors "$file" | grep -qx -- "${link#*#}"; } || echo "$1: $link"
	done
}

@test "every link leads to a file, and to a heading that it has" {
	assert_equal "$(for page in *.md docs/*.md; do broken_links "$page"; done)" ""
}

@test "the README lists every page" {
	assert_equal "$(for page in docs/*.md; do grep -q "^|.*($page)" README.md || echo "$page"; done)" ""
}
