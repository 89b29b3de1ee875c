#include "libexec/guest/guest.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Linux's default range. A UDP socket there is a client's, and QEMU already lets replies in. */
enum {
	EPHEMERAL_FIRST = 32768,
	EPHEMERAL_LAST = 60999
};

static const struct table {
	const char *path;
	unsigned state;
	uint32_t protocol;
} tables[] = {
	{ "/proc/net/tcp", TCP_LISTEN, 0 },
	{ "/proc/net/tcp6", TCP_LISTEN, 0 },
	{ "/proc/net/udp", TCP_CLOSE, FRAME_UDP },
	{ "/proc/net/udp6", TCP_CLOSE, FRAME_UDP },
};

/* The kernel prints each 32 bits of an address as a little-endian number. */
static bool is_loopback(const char *address)
{
	size_t length = strlen(address);

	return strcmp(address, "00000000000000000000000001000000") == 0 ||
	       (length >= 2 && strcmp(address + length - 2, "7F") == 0);
}

static void read_line(const struct table *table, const char *line, struct ports *ports)
{
	char address[33], port_text[5], state[3];

	if (sscanf(line, "%*s %32[0-9A-F]:%4s %*s %2s", address, port_text, state) != 3)
		return;

	uint32_t port = (uint16_t)strtoul(port_text, NULL, 16);

	if (strtoul(state, NULL, 16) != table->state || port == 0 || is_loopback(address))
		return;
	if (table->protocol != FRAME_UDP || port < EPHEMERAL_FIRST || port > EPHEMERAL_LAST)
		ports_set(ports, table->protocol + port, true);
}

void listeners_find(struct ports *ports)
{
	ports_close_all(ports);
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++) {
		FILE *file = fopen(tables[i].path, "re");
		char line[256];

		if (!file)
			continue;
		while (fgets(line, sizeof(line), file))
			read_line(&tables[i], line, ports);
		fclose(file);
	}
}
