# What reads a workload's bytes, and what decides. The unit tests and the fuzzers have these too.
gateway_parts = \
	libexec/gateway/dns_message.c libexec/gateway/dns_message.h \
	libexec/gateway/http.c libexec/gateway/http.h \
	libexec/gateway/memory.c libexec/gateway/memory.h \
	libexec/gateway/tls.c libexec/gateway/tls.h

pkglibexec_PROGRAMS += runtier-gateway
runtier_gateway_SOURCES = \
	libexec/gateway/address.c libexec/gateway/address.h \
	libexec/gateway/connection.c libexec/gateway/connection.h \
	libexec/gateway/dns_answer.c \
	libexec/gateway/dns_server.c \
	libexec/gateway/gateway.c libexec/gateway/gateway.h \
	libexec/gateway/inspect.c \
	libexec/gateway/keeper.c libexec/gateway/keeper.h \
	libexec/gateway/lookup.c \
	libexec/gateway/main.c \
	libexec/gateway/privilege.c \
	libexec/gateway/side.c libexec/gateway/side.h \
	libexec/gateway/sockets.c \
	libexec/gateway/verdict.c \
	$(gateway_parts) $(keeper_parts)
runtier_gateway_LDADD = $(LDADD) $(GATEWAY_LIBS)

UNIT_TESTS += tests/unit/gateway.c $(gateway_parts)
