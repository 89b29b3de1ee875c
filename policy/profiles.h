/*
 * Profiles. Every one is checked whenever the policy is read, but only the one that a container
 * gets is merged over its tier, so that a thousand cost little.
 */
#pragma once

#include "policy/policy.h"

#define PROFILE_MAX_DEPTH 16

/* A tier's keys, and a profile's own. */
const struct key *profiles_keys(struct arena *arena);

/* Checks one file's "profiles", which may be NULL, and adds each entry to the array `entries`. */
bool profiles_gather(const struct key *keys, const struct json *profiles, struct json *entries,
                     struct error *err);

/* Merges the entries of one name, in their order, and gives the policy its profiles. */
bool profiles_link(struct policy *policy, const struct json *entries, struct error *err);

/* NULL for an unknown name. */
const struct profile *profiles_find(const struct policy *policy, const char *name);

/* The error for such a name. */
bool profiles_unknown(const struct policy *policy, const char *name, struct error *err);

/* The profile's controls. The policy's arena owns them. */
const struct tier *profiles_tier(const struct policy *policy, const struct profile *profile);
