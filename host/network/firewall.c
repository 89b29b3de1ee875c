#include "host/network/firewall.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/netfilter.h>

#include "base/text.h"
#include "host/namespace.h"
#include "host/network/ruleset.h"

static const uint8_t families[] = { NFPROTO_INET, NFPROTO_NETDEV };

struct job {
	struct arena *arena;
	const struct process *owner;
	const struct egress_rules *rules;
	bool frames;
	struct firewall_state state;
};

static const char *comment_for(struct arena *arena, const struct process *owner)
{
	return arena_printf(arena, "process %" PRId64 " started %" PRId64, owner->pid,
	                    owner->started);
}

/* Tables from before they had comments have no owner. */
static struct process owner_of(struct arena *arena, const struct nft_table *table)
{
	struct strv words = strv_split(arena, table->comment ? table->comment : "", " ");
	struct process owner = { 0 };

	if (words.count == 4 && text_to_int(words.items[3], &owner.started))
		text_to_int(words.items[1], &owner.pid);
	return owner;
}

/* Adds the deletion of the tables that are there, unless one is another living container's. */
static bool delete_tables(const struct job *job, struct nft_batch *batch, struct error *err)
{
	for (size_t i = 0; i < LENGTH(families); i++) {
		struct nft_table table;

		if (!nft_read_table(job->arena, families[i], &table, err))
			return err->code == ENOENT;

		struct process owner = owner_of(job->arena, &table);

		if (owner.pid != job->owner->pid && process_is_alive(job->arena, &owner))
			return error_refuse(err, "foreign-namespace", "give it one of its own",
			                    "its network namespace is another container's, that of "
			                    "process %" PRId64,
			                    owner.pid);
		nft_delete_table(batch, families[i], table.handle);
	}
	return true;
}

static bool add_tables(const struct job *job, struct nft_batch *batch, struct error *err)
{
	const char *comment = comment_for(job->arena, job->owner);
	struct strv interfaces = { 0 };

	if (job->frames && !namespace_interfaces(job->arena, &interfaces, err))
		return false;
	ruleset_add_inet(batch, job->rules, comment);
	if (interfaces.count)
		ruleset_add_netdev(batch, job->rules, &interfaces, comment);
	return nft_commit(batch, err) ||
	       error_remedy(err, "the kernel needs nf_tables with nft_ct and nft_reject_inet%s",
	                    job->frames ? ", and netdev egress hooks (Linux 5.16)" : "");
}

static bool read_tables(void *context, struct error *err)
{
	struct job *job = context;
	uint64_t hash = 0;

	for (size_t i = 0; i < LENGTH(families); i++) {
		struct nft_table table;
		uint64_t packets = 0;

		if (!nft_read_table(job->arena, families[i], &table, err))
			return err->code == ENOENT;
		hash = text_hash_more(hash, &table.flags, sizeof(table.flags));
		if (!nft_hash_rules(job->arena, families[i], &hash, err))
			return false;
		if (!nft_read_counter(job->arena, families[i], RULESET_BLOCKED, &packets, err) &&
		    err->code != ENOENT)
			return false;
		job->state.installed = true;
		job->state.blocked_packets += packets;
		job->state.fingerprint = arena_printf(job->arena, "%016" PRIx64, hash);
	}
	return true;
}

/* A namespace is nearly always new, so old tables are looked for only on the second try. */
static bool install(void *context, struct error *err)
{
	struct job *job = context;
	struct nft_batch fresh = { .arena = job->arena }, replacing = fresh;

	if (add_tables(job, &fresh, err))
		return read_tables(job, err);
	if (err->code != EEXIST && err->code != ENOBUFS)
		return false;
	if (!delete_tables(job, &replacing, err))
		return false;
	return add_tables(job, &replacing, err) && read_tables(job, err);
}

static bool run_beside_owner(struct job *job, bool (*work)(void *, struct error *),
                             struct firewall_state *state, struct error *err)
{
	if (!namespace_run_in_network(process_path(job->arena, job->owner, "ns/net"), work, job,
	                              err))
		return false;
	*state = job->state;
	return true;
}

bool firewall_install(struct arena *arena, const struct process *owner,
                      const struct egress_rules *rules, bool frames, struct firewall_state *state,
                      struct error *err)
{
	return run_beside_owner(&(struct job){ arena, owner, rules, .frames = frames }, install,
	                        state, err);
}

bool firewall_read(struct arena *arena, const struct process *owner, struct firewall_state *state,
                   struct error *err)
{
	return run_beside_owner(&(struct job){ .arena = arena, .owner = owner }, read_tables, state,
	                        err);
}

/* Whatever is still in the namespace keeps the rules that it has run under. */
static bool remove_tables(void *context, struct error *err)
{
	const struct job *job = context;
	struct nft_batch batch = { .arena = job->arena };
	struct nft_table table;
	struct stat namespace;

	if (!nft_read_table(job->arena, families[0], &table, err))
		return err->code == ENOENT;
	if (!text_is(table.comment, comment_for(job->arena, job->owner)) ||
	    stat("/proc/thread-self/ns/net", &namespace) < 0 ||
	    namespace_network_in_use(&namespace))
		return true;
	return delete_tables(job, &batch, err) && nft_commit(&batch, err);
}

bool firewall_remove(struct arena *arena, const char *path, const struct process *owner,
                     struct error *err)
{
	return namespace_run_in_network(path, remove_tables,
	                                &(struct job){ .arena = arena, .owner = owner }, err);
}
