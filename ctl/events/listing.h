/* Prints events as they are read: as a table, or as a line of JSON each. */
#pragma once

#include "ctl/events/reader.h"
#include "ctl/output.h"

#define LISTING_COLUMNS 8

struct event_listing {
	bool json;
	struct table rows; /* Those that are held back, so that their columns line up. */
	int widths[LISTING_COLUMNS];
};

struct event_listing listing_start(bool json);
void listing_add(struct event_listing *listing, const struct event *event);

/* Prints the rows that are held back, and frees them. False if standard output takes no more. */
bool listing_flush(struct event_listing *listing);
