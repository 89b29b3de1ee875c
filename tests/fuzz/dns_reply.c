/* A resolver's reply. Only what it says of the name that was asked may reach the workload. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/text.h"
#include "libexec/gateway/dns_message.h"

#define HOST "a.test"

static bool is_owned_by(const ldns_rr *record, const char *host)
{
	ldns_rdf *name = ldns_dname_new_frm_str(host);
	bool same = ldns_dname_compare(ldns_rr_owner(record), name) == 0;

	ldns_rdf_deep_free(name);
	return same;
}

static void check_trail(const struct dns_trail *trail, ldns_rr_type type)
{
	AUTO_ARENA struct arena *arena = arena_new();
	struct strv names = strv_split(arena, trail->chain, " ");
	struct egress_target address;

	FUZZ_REQUIRE(text_after(trail->chain, HOST " ") && text_ends(trail->chain, " "));
	FUZZ_REQUIRE(names.count == ldns_rr_list_rr_count(trail->aliases) + 1);
	strv_each(name, &names)
		fuzz_require_host(name);
	for (size_t i = 0; i + 1 < names.count; i++)
		FUZZ_REQUIRE(is_owned_by(ldns_rr_list_rr(trail->aliases, i), names.items[i]));
	for (size_t i = 0; i < ldns_rr_list_rr_count(trail->records); i++) {
		const ldns_rr *record = ldns_rr_list_rr(trail->records, i);

		FUZZ_REQUIRE(ldns_rr_get_type(record) == type);
		FUZZ_REQUIRE(is_owned_by(record, names.items[names.count - 1]));
		if (dns_address_of(record, &address))
			FUZZ_REQUIRE(type == (address.family == AF_INET ? LDNS_RR_TYPE_A
			                                                : LDNS_RR_TYPE_AAAA));
	}
}

/* The workload's copy fits in a datagram, and says the same or that it was cut short. */
static void check_passed_on(const struct dns_trail *trail, ldns_rr_type type)
{
	const struct question question = { 1, type, .name = "\1a\4test",
		                           .name_size = sizeof(HOST) + 1 };
	ldns_rr_list *records = ldns_rr_list_new();
	struct dns_trail again;

	ldns_rr_list_cat(records, trail->aliases);
	ldns_rr_list_cat(records, trail->records);

	struct dns_wire wire =
	        dns_write_reply(&question, LDNS_RCODE_NOERROR, records, LDNS_MIN_BUFLEN);
	ldns_pkt *ours = dns_read_reply(wire.bytes, wire.size, HOST, type, 1);

	FUZZ_REQUIRE(ours && wire.size <= LDNS_MIN_BUFLEN);
	FUZZ_REQUIRE(dns_follow(ours, HOST, type, &again) && text_after(trail->chain, again.chain));
	FUZZ_REQUIRE(ldns_pkt_tc(ours) ==
	             (ldns_pkt_ancount(ours) < ldns_rr_list_rr_count(records)));
	FUZZ_REQUIRE(ldns_pkt_tc(ours) ||
	             ldns_rr_list_rr_count(again.records) == ldns_rr_list_rr_count(trail->records));
	dns_free_trail(&again);
	ldns_pkt_free(ours);
	free(wire.bytes);
	ldns_rr_list_free(records);
}

/* The id of each query here is the type that it asks for. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint16_t id = size >= 2 ? ldns_read_uint16(data) : 0;
	ldns_pkt *reply = dns_read_reply(data, size, HOST, id, id);
	struct dns_trail trail;

	if (!reply)
		return 0;
	FUZZ_REQUIRE(!dns_read_reply(data, size, HOST, id, id ^ 1));
	FUZZ_REQUIRE(!dns_read_reply(data, size, "b.test", id, id));
	if (dns_follow(reply, HOST, id, &trail)) {
		check_trail(&trail, id);
		check_passed_on(&trail, id);
	}
	dns_free_trail(&trail);
	ldns_pkt_free(reply);
	return 0;
}
