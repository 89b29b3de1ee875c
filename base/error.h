/*
 * An error gathers its context on the way up, and is printed once, by main. The functions here
 * return false, so that a failing function can end with `return error_set(...)`.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ERROR_SEPARATOR "; " /* Before a remedy. */

struct error {
	const char *rule; /* The id that a refusal shows; see docs/rules.md. NULL means "host". */
	int code;         /* The errno behind it, or 0. */
	char text[1024];  /* "what is wrong; what to do" */
	size_t remedy;    /* Where in the text "what to do" starts, or 0 if it has none. */
};

bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, followed by errno in words. */
bool error_errno(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts context before the text. */
bool error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts the remedy after the text. */
bool error_remedy(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* error_set and error_remedy in one. */
bool error_advise(struct error *err, const char *remedy, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* The same under a rule id. The remedy may be NULL. */
bool error_refuse(struct error *err, const char *rule, const char *remedy, const char *format, ...)
        __attribute__((format(printf, 4, 5)));

/* Files the error under a rule id, unless it has one. */
bool error_rule(struct error *err, const char *rule);
