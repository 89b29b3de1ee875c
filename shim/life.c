/* Which verb is allowed in which state of a container's life. */
#include "shim/shim.h"

#include "base/text.h"

#define IN(state) (1U << RECORD_##state)

/*
 * A verb without a row is allowed in every state, as kill and delete must be. Among the states of a
 * row the runtime has the last word: it knows a paused container from a running one.
 */
static const unsigned allowed[VERB_COUNT] = {
	[VERB_CHECK_START] = IN(CREATING),
	[VERB_START] = IN(CREATED) | IN(CONFINED),
	[VERB_EXEC] = IN(CONFINED),
	[VERB_UPDATE] = IN(CREATED) | IN(CONFINED) | IN(STOPPED),
	[VERB_PAUSE] = IN(CONFINED) | IN(STOPPED) | IN(LOST),
	[VERB_RESUME] = IN(CONFINED) | IN(STOPPED) | IN(LOST),
	[VERB_CHECKPOINT] = IN(CONFINED) | IN(STOPPED) | IN(LOST),
};

#define CREATE_AGAIN "delete it, and create it again"

static const struct {
	const char *reason, *remedy;
} objections[] = {
	[RECORD_CREATING] = { "was never fully created", CREATE_AGAIN },
	[RECORD_CREATED] = { "has not been started", "start it first" },
	[RECORD_CONFINED] = { "has been started already", NULL },
	[RECORD_STOPPED] = { "has stopped", CREATE_AGAIN },
	[RECORD_LOST] = { "has lost its record", CREATE_AGAIN },
};

/* Whatever wrote a record without a state confined a container before it started it. */
static enum record_state ask_runtime(const struct shim *shim, const struct record *record)
{
	struct call call = shim_call(shim, record);

	call.command.id = record->id;

	const char *status = json_get_text(runtime_state(&call, &(struct error){ 0 }), "status");

	if (text_is(status, "running") || text_is(status, "paused"))
		return RECORD_CONFINED;
	if (text_is(status, "created"))
		return RECORD_CREATED;
	return text_is(status, "stopped") ? RECORD_STOPPED : RECORD_CREATING;
}

enum record_state shim_state_of(const struct shim *shim, const struct record *record)
{
	if (record->process.pid && !process_is_alive(shim->arena, &record->process))
		return RECORD_STOPPED;
	return record->state == RECORD_UNSTATED ? ask_runtime(shim, record) : record->state;
}

bool shim_check_state(const struct shim *shim, struct record *record, struct error *err)
{
	unsigned states = allowed[shim->command.verb];

	if (!states)
		return true;
	record->state = shim_state_of(shim, record);
	return (states & 1U << record->state) ||
	       error_refuse(err, "record", objections[record->state].remedy, "container %s %s",
	                    record->id, objections[record->state].reason);
}
