/* The audit log's files: the one that is written to, and those that logrotate has made of it. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/file.h"

#define LOGFILE_MOST_ROTATED 500

struct logfile {
	char path[PATH_MAX];
	int fd;               /* Open from the start, so that a rotation cannot swap it. Or -1. */
	const char *unpacker; /* The program that reads it, if it is compressed. */
	uint64_t lines;       /* How many have been read. */
	bool in_long_line;
};

struct logfiles {
	struct logfile *items;
	size_t count;
};

/* One that is absent is no failure, and gets no descriptor. */
bool logfile_open(const char *path, struct logfile *file, struct error *err);

/* Adds the rotated ones, oldest first, but for the one that `live` has become meanwhile. */
bool logfiles_open_rotated(struct arena *arena, const struct logfile *live, struct logfiles *files,
                           struct error *err);
void logfiles_close(struct logfiles *files);

/* When it was last written, as a moment; 0 for an absent one. */
int64_t logfile_written(const struct logfile *file);

bool logfile_is(const struct logfile *file, const struct stat *status);

/* Starts its unpacker, and returns a descriptor of the text; or -1. The caller reaps `child`. */
int logfile_unpack(const struct logfile *file, pid_t *child, struct error *err);
