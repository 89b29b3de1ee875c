/* A workload's DNS query. The name that is judged must be the one that is asked and answered. */
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "libexec/gateway/dns_message.h"

/* Not even the case of its letters leaves the node. */
static void check_passed_on(const struct question *asked)
{
	struct dns_wire wire = dns_write_query(asked->host, asked->type, 1, false);
	struct question ours;

	fuzz_require_host(asked->host);
	FUZZ_REQUIRE(wire.bytes && dns_read_query(wire.bytes, wire.size, &ours));
	FUZZ_REQUIRE(ours.id == 1 && ours.type == asked->type &&
	             ours.name_size == asked->name_size);
	for (size_t i = 0; i < ours.name_size; i++)
		FUZZ_REQUIRE(ours.name[i] == tolower(asked->name[i]));
	free(wire.bytes);
}

static void check_reply(const struct question *asked)
{
	struct dns_wire wire = dns_write_reply(asked, LDNS_RCODE_NXDOMAIN, NULL, asked->room);
	struct question again;

	FUZZ_REQUIRE(wire.bytes && wire.size <= asked->room);
	FUZZ_REQUIRE(!dns_read_query(wire.bytes, wire.size, &again));

	/* But for the flag of a reply, it is the question. */
	LDNS_QR_CLR(wire.bytes);
	FUZZ_REQUIRE(dns_read_query(wire.bytes, wire.size, &again));
	FUZZ_REQUIRE(again.id == asked->id && again.type == asked->type &&
	             again.name_size == asked->name_size &&
	             memcmp(again.name, asked->name, again.name_size) == 0);
	free(wire.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct question question;

	if (!dns_read_query(data, size, &question))
		return 0;
	FUZZ_REQUIRE(question.room >= LDNS_MIN_BUFLEN && question.room <= DNS_DATAGRAM_ROOM);
	/* It goes into the audit log. */
	for (const char *at = question.host; *at; at++)
		FUZZ_REQUIRE(*at >= ' ' && *at <= '~');
	if (question.is_host)
		check_passed_on(&question);
	check_reply(&question);
	return 0;
}
