/* The tightest profile that would have served some trial runs, as a file for policy.d. No I/O. */
#pragma once

#include "ctl/learn/annotated.h"
#include "ctl/learn/evidence.h"

struct proposal {
	struct annotated text;
	const struct policy *policy;
	const struct tier *trial; /* What the runs ran under. */
	struct evidence all;      /* Theirs together. */
};

/* The text has been loaded as a policy. Fails unless the runs had one profile, which still exists.
 */
bool proposal_make(struct arena *arena, const struct policy *policy, const char *name,
                   const struct evidences *runs, struct buffer *text, struct error *err);

/* The part of it that proposal_egress.c writes. */
void proposal_add_egress(struct proposal *proposal);
