/* The shape of the OCI documents, as far as runtier reads or writes them. Private to spec/. */
#pragma once

#include <stdbool.h>

enum field_kind {
	FIELD_UNREAD, /* Known, and passed on as it is. */
	FIELD_BOOL,
	FIELD_TEXT,
	FIELD_INT,
	FIELD_UINT,
	FIELD_ID, /* A uid or gid. */
	FIELD_OBJECT,
	FIELD_TEXT_MAP,
};

enum field_flag {
	FIELD_LIST = 1,
	FIELD_REQUIRED = 2,
};

struct field {
	const char *name; /* NULL ends a table. */
	enum field_kind kind;
	unsigned flags;
	const struct field *fields;
};

extern const struct field schema_config[], schema_process[], schema_linux[], schema_resources[];
