#include "libexec/wire/ports.h"

#include <string.h>

void ports_set(struct ports *ports, uint32_t port, bool open)
{
	uint64_t bit = UINT64_C(1) << (port % 64);

	if (open)
		ports->open[port / 64] |= bit;
	else
		ports->open[port / 64] &= ~bit;
}

void ports_close_all(struct ports *ports)
{
	memset(ports->open, 0, sizeof(ports->open));
}

bool ports_have_news(const struct ports *ports)
{
	return memcmp(ports->open, ports->told, sizeof(ports->open)) != 0;
}

bool ports_take_news(struct ports *ports, uint32_t *port, bool *open)
{
	for (uint32_t word = 0; word < FRAME_PORTS / 64; word++) {
		uint64_t changed = ports->open[word] ^ ports->told[word];

		if (changed == 0)
			continue;

		uint32_t bit = (uint32_t)__builtin_ctzll(changed);

		ports->told[word] ^= UINT64_C(1) << bit;
		*port = word * 64 + bit;
		*open = ports->open[word] >> bit & 1;
		return true;
	}
	return false;
}
