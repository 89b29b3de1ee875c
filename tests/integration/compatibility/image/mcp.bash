# MCP servers from npm, on standard input and output. The client is outside: see ../rows.bash.
# A server that fronts a database gets one beside it, on the container's loopback.

run_mcp_everything() { exec mcp-server-everything; }

run_mcp_filesystem() { exec mcp-server-filesystem /workspace; }

# Unless MEMORY_FILE_PATH says otherwise, it keeps its graph beside its own code.
run_mcp_memory() { exec mcp-server-memory; }

run_mcp_thinking() { exec mcp-server-sequential-thinking; }

run_mcp_redis() {
	redis-server --dir /tmp </dev/null >&2 &
	soon redis-cli ping
	exec mcp-server-redis redis://127.0.0.1:6379
}

run_mcp_postgres() {
	local as_user=()
	((EUID)) || as_user=(gosu postgres)
	"${as_user[@]}" "$PG_BIN/pg_ctl" init -s -D /tmp/data -o '--no-sync --username postgres' </dev/null >&2
	"${as_user[@]}" "$PG_BIN/pg_ctl" start -s -D /tmp/data -o '-k /tmp' </dev/null >&2
	exec mcp-server-postgres postgresql://postgres@127.0.0.1/postgres
}

run_mcp_puppeteer() {
	DOCKER_CONTAINER=true PUPPETEER_EXECUTABLE_PATH=/usr/bin/chromium exec mcp-server-puppeteer
}
