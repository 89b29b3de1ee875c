#include "tests/unit/hello.h"

#include <string.h>
#include <sys/param.h>

#define BYTES(literal) literal, sizeof(literal) - 1

/* The start, then the body's size in two bytes, then the body. */
static struct buffer wrap(struct arena *arena, const char *start, size_t length, struct buffer body)
{
	char *bytes = arena_alloc(arena, length + 2 + body.size);

	memcpy(bytes, start, length);
	bytes[length] = (char)(body.size >> 8);
	bytes[length + 1] = (char)body.size;
	memcpy(bytes + length + 2, body.data, body.size);
	return (struct buffer){ bytes, length + 2 + body.size };
}

struct buffer hello_server_name(struct arena *arena, struct buffer name)
{
	return wrap(arena, BYTES("\0\0"), wrap(arena, BYTES(""), wrap(arena, BYTES("\0"), name)));
}

struct buffer hello_make(struct arena *arena, struct buffer extensions, size_t most)
{
	/* The version, the random bytes, no session, one cipher and no compression. */
	struct buffer body = wrap(
	        arena, BYTES("\3\3................................\0\0\2\xc0\x2f\1\0"), extensions);
	struct buffer message = wrap(arena, BYTES("\1\0"), body);
	struct buffer records = { arena_alloc(arena, message.size + 5 * (message.size / most + 1)),
		                  0 };

	for (size_t at = 0; at < message.size; at += most) {
		struct buffer record =
		        wrap(arena, BYTES("\x16\3\1"),
		             (struct buffer){ message.data + at, MIN(most, message.size - at) });

		memcpy(records.data + records.size, record.data, record.size);
		records.size += record.size;
	}
	return records;
}
