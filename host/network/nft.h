/* runtier's nftables tables: atomic batches of changes, and reading back. */
#pragma once

#include <linux/netfilter/nf_tables.h>
#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

#define NFT_TABLE "runtier"

struct nft_batch {
	struct arena *arena;
	uint8_t family; /* Of the table that the calls below add to. */
	char *bytes;
	size_t size, capacity;
	struct nftnl_rule
	        *rule; /* The one being written, which the next call or the commit ends. */
};

/* With `replace`, an old table goes first. Without, one that exists fails the batch with EEXIST. */
void nft_table(struct nft_batch *batch, uint8_t family, bool replace);
void nft_counter(struct nft_batch *batch, const char *name);
void nft_chain(struct nft_batch *batch, const char *name);
void nft_base_chain(struct nft_batch *batch, const char *name, uint32_t hook,
                    const struct strv *devices);

/* A set that rules fill. `type` is nft's own number for the key, so that it can list the set. */
void nft_timed_set(struct nft_batch *batch, const char *name, uint32_t type, uint32_t key_size,
                   uint64_t timeout_ms);

/* Starts a rule. The calls below (nft_rule.c) add to it; loads go to the 4-byte register `slot` and
 * on. */
void nft_rule(struct nft_batch *batch, const char *chain);
void nft_load_meta(struct nft_batch *batch, enum nft_meta_keys key);
void nft_load_direction(struct nft_batch *batch);
void nft_load_payload(struct nft_batch *batch, enum nft_payload_bases base, uint32_t offset,
                      uint32_t size, uint32_t slot);
void nft_mask(struct nft_batch *batch, const void *mask, uint32_t size);
void nft_compare(struct nft_batch *batch, enum nft_cmp_ops op, const void *value, uint32_t size);
void nft_in_set(struct nft_batch *batch, const char *set);
void nft_update_set(struct nft_batch *batch, const char *set);
void nft_count(struct nft_batch *batch, const char *counter);
void nft_reject(struct nft_batch *batch, enum nft_reject_types type);
void nft_verdict(struct nft_batch *batch, int verdict, const char *chain);

/* These act on the current network namespace. On failure, err->code is the kernel's answer. */
bool nft_commit(struct nft_batch *batch, struct error *err);
bool nft_read_counter(struct arena *arena, uint8_t family, const char *name, uint64_t *packets,
                      struct error *err);
