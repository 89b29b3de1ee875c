/* The name in a TLS ClientHello, as OpenSSL reads it. Nothing is ever decrypted. No I/O. */
#pragma once

#include "policy/egress/name.h"

#define TLS_HANDSHAKE 22 /* A connection's first byte. */

enum tls_result {
	TLS_MORE,
	TLS_BAD,
	TLS_HELLO,
};

/* `bytes` are all that the client has sent. `host` becomes "" if it names none. */
enum tls_result tls_read_hello(const char *bytes, size_t size, char host[NAME_MAX_LENGTH + 1]);
