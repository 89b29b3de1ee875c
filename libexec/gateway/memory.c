#include "libexec/gateway/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

static uint32_t hash_name(const char *chain)
{
	return (uint32_t)text_hash_more(0, chain, strcspn(chain, " "));
}

static size_t lease_count(const struct gateway_memory *memory)
{
	return MIN(memory->lease_count, MEMORY_LEASES);
}

static bool is_for(const struct lease *lease, const struct egress_target *address)
{
	return (int)lease->family == address->family &&
	       memcmp(lease->address, address->address, sizeof(lease->address)) == 0;
}

static bool is_of(const struct gateway_memory *memory, size_t index, const char *name,
                  uint32_t hash)
{
	size_t length = strcspn(name, " ");

	return memory->leases[index].name == hash &&
	       strncmp(memory->chains[index], name, length) == 0 &&
	       memory->chains[index][length] == ' ';
}

static size_t find_room(struct gateway_memory *memory, const char *chain,
                        const struct egress_target *address)
{
	const struct lease *leases = memory->leases;
	size_t count = lease_count(memory), own = 0, oldest = 0, oldest_own = 0;
	uint32_t hash = hash_name(chain);

	for (size_t i = 0; i < count; i++) {
		if (leases[i].used < leases[oldest].used)
			oldest = i;
		if (!is_of(memory, i, chain, hash))
			continue;
		if (is_for(&leases[i], address))
			return i;
		if (own++ == 0 || leases[i].used < leases[oldest_own].used)
			oldest_own = i;
	}
	if (own < MAX_LEASES_PER_NAME && count < MEMORY_LEASES)
		return memory->lease_count++;
	memory->has_dropped = true;
	return own < MAX_LEASES_PER_NAME ? oldest : oldest_own;
}

/* The family goes in last, so that a gateway that is killed leaves no lease half written. */
void memory_lease(struct gateway_memory *memory, const char *chain,
                  const struct egress_target *address)
{
	size_t index = find_room(memory, chain, address);
	struct lease *lease = &memory->leases[index];

	__atomic_store_n(&lease->family, 0, __ATOMIC_SEQ_CST);
	snprintf(memory->chains[index], MEMORY_CHAIN_ROOM, "%s", chain);
	memcpy(lease->address, address->address, sizeof(lease->address));
	lease->name = hash_name(chain);
	lease->used = ++memory->ticks;
	__atomic_store_n(&lease->family, (uint32_t)address->family, __ATOMIC_SEQ_CST);
}

bool memory_find(struct gateway_memory *memory, const char *host,
                 const struct egress_target *address, struct leased *leased)
{
	uint32_t hash = host ? hash_name(host) : 0;

	while (leased->next < lease_count(memory)) {
		size_t index = leased->next++;
		struct lease *lease = &memory->leases[index];
		char *chain = memory->chains[index];

		if (!lease->family || (address && !is_for(lease, address)) ||
		    (host && !is_of(memory, index, host, hash)))
			continue;
		chain[MEMORY_CHAIN_ROOM - 1] = '\0';
		if (!name_read_host(chain, strcspn(chain, " "), leased->name))
			continue;
		lease->used = ++memory->ticks;
		leased->chain = chain;
		leased->address = egress_host((int)lease->family, lease->address, 0);
		return true;
	}
	return false;
}

void memory_tally(struct tallies *tallies, const char *name, const struct egress_target *to)
{
	AUTO_ARENA struct arena *arena = arena_new();
	size_t count = MIN(tallies->count, MEMORY_TALLIES);
	struct tally fresh = { 1, .is_name = *name != '\0' };

	snprintf(fresh.target, sizeof(fresh.target), "%.*s%s", NAME_MAX_LENGTH, name,
	         *name ? egress_ports_text(arena, to) : egress_host_text(arena, to));
	for (struct tally *tally = tallies->items; tally < tallies->items + count; tally++) {
		if (tally->is_name == fresh.is_name &&
		    strncmp(tally->target, fresh.target, sizeof(fresh.target)) == 0) {
			tally->count++;
			return;
		}
	}
	if (count == MEMORY_TALLIES) {
		tallies->more++;
		return;
	}
	tallies->items[count] = fresh;
	__atomic_store_n(&tallies->count, count + 1, __ATOMIC_SEQ_CST);
}
