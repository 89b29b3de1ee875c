#include "host/network/nft.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink.h>
#include <string.h>

#include "base/file.h"

/* Enough for any one message here; the largest is a chain with all its devices. */
#define MESSAGE_ROOM 8192
#define MAX_DEVICES 255

static void end_message(struct nft_batch *batch)
{
	if (batch->expressions)
		mnl_attr_nest_end(batch->message, batch->expressions);
	if (batch->message)
		batch->size += batch->message->nlmsg_len;
	batch->expressions = NULL;
	batch->message = NULL;
}

static struct nlmsghdr *start_message(struct nft_batch *batch, uint16_t type, uint16_t flags)
{
	end_message(batch);
	if (batch->capacity - batch->size < MESSAGE_ROOM) {
		batch->capacity = 2 * batch->capacity + 3 * MESSAGE_ROOM;

		char *larger = arena_alloc(batch->arena, batch->capacity);

		batch->bytes = batch->bytes ? memcpy(larger, batch->bytes, batch->size) : larger;
	}
	batch->message = mnl_nlmsg_put_header(batch->bytes + batch->size);
	batch->message->nlmsg_type = type;
	batch->message->nlmsg_flags = NLM_F_REQUEST | flags;

	struct nfgenmsg *header = mnl_nlmsg_put_extra_header(batch->message, sizeof(*header));

	header->nfgen_family = batch->family;
	header->res_id = htons(NFNL_SUBSYS_NFTABLES);
	return batch->message;
}

/* The table's name is attribute 1 of every kind of message. */
static struct nlmsghdr *start_on_table(struct nft_batch *batch, enum nf_tables_msg_types type,
                                       uint16_t flags)
{
	struct nlmsghdr *message =
	        start_message(batch, (uint16_t)(NFNL_SUBSYS_NFTABLES << 8 | type), flags);

	mnl_attr_put_strz(message, NFTA_TABLE_NAME, NFT_TABLE);
	return message;
}

static void put_number(struct nft_batch *batch, uint16_t type, uint32_t number)
{
	mnl_attr_put_u32(batch->message, type, htonl(number));
}

static void put_data(struct nft_batch *batch, uint16_t type, const void *value, uint32_t size)
{
	struct nlattr *data = mnl_attr_nest_start(batch->message, type);

	mnl_attr_put(batch->message, NFTA_DATA_VALUE, size, value);
	mnl_attr_nest_end(batch->message, data);
}

void nft_table(struct nft_batch *batch, uint8_t family, bool replace)
{
	if (!batch->bytes)
		start_message(batch, NFNL_MSG_BATCH_BEGIN, 0);
	batch->family = family;
	if (replace) {
		start_on_table(batch, NFT_MSG_NEWTABLE, NLM_F_CREATE);
		start_on_table(batch, NFT_MSG_DELTABLE, 0);
	}
	start_on_table(batch, NFT_MSG_NEWTABLE, NLM_F_CREATE | NLM_F_EXCL | NLM_F_ACK);
}

void nft_counter(struct nft_batch *batch, const char *name)
{
	struct nlmsghdr *message = start_on_table(batch, NFT_MSG_NEWOBJ, NLM_F_CREATE);

	mnl_attr_put_strz(message, NFTA_OBJ_NAME, name);
	put_number(batch, NFTA_OBJ_TYPE, NFT_OBJECT_COUNTER);
	mnl_attr_nest_end(message, mnl_attr_nest_start(message, NFTA_OBJ_DATA));
}

void nft_chain(struct nft_batch *batch, const char *name)
{
	mnl_attr_put_strz(start_on_table(batch, NFT_MSG_NEWCHAIN, NLM_F_CREATE), NFTA_CHAIN_NAME,
	                  name);
}

void nft_base_chain(struct nft_batch *batch, const char *name, uint32_t hook,
                    const struct strv *devices)
{
	nft_chain(batch, name);
	mnl_attr_put_strz(batch->message, NFTA_CHAIN_TYPE, "filter");

	struct nlattr *nest = mnl_attr_nest_start(batch->message, NFTA_CHAIN_HOOK);

	put_number(batch, NFTA_HOOK_HOOKNUM, hook);
	put_number(batch, NFTA_HOOK_PRIORITY, 0);
	if (devices) {
		struct nlattr *list = mnl_attr_nest_start(batch->message, NFTA_HOOK_DEVS);

		/* One too many is enough for the kernel to refuse the batch. */
		for (size_t i = 0; i < devices->count && i <= MAX_DEVICES; i++)
			mnl_attr_put_strz(batch->message, NFTA_DEVICE_NAME, devices->items[i]);
		mnl_attr_nest_end(batch->message, list);
	}
	mnl_attr_nest_end(batch->message, nest);
}

void nft_timed_set(struct nft_batch *batch, const char *name, uint32_t type, uint32_t key_size,
                   uint64_t timeout_ms)
{
	struct nlmsghdr *message = start_on_table(batch, NFT_MSG_NEWSET, NLM_F_CREATE);

	mnl_attr_put_strz(message, NFTA_SET_NAME, name);
	put_number(batch, NFTA_SET_ID, (uint32_t)batch->size);
	put_number(batch, NFTA_SET_FLAGS, NFT_SET_TIMEOUT | NFT_SET_EVAL);
	put_number(batch, NFTA_SET_KEY_TYPE, type);
	put_number(batch, NFTA_SET_KEY_LEN, key_size);
	mnl_attr_put_u64(message, NFTA_SET_TIMEOUT, htobe64(timeout_ms));
}

void nft_rule(struct nft_batch *batch, const char *chain)
{
	struct nlmsghdr *message =
	        start_on_table(batch, NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_APPEND);

	mnl_attr_put_strz(message, NFTA_RULE_CHAIN, chain);
	batch->expressions = mnl_attr_nest_start(message, NFTA_RULE_EXPRESSIONS);
}

struct expression {
	struct nlmsghdr *message;
	struct nlattr *element, *data;
};

static struct expression start_expression(struct nft_batch *batch, const char *name)
{
	struct nlattr *element = mnl_attr_nest_start(batch->message, NFTA_LIST_ELEM);

	mnl_attr_put_strz(batch->message, NFTA_EXPR_NAME, name);
	return (struct expression){ batch->message, element,
		                    mnl_attr_nest_start(batch->message, NFTA_EXPR_DATA) };
}

static void end_expression(struct expression *expression)
{
	mnl_attr_nest_end(expression->message, expression->data);
	mnl_attr_nest_end(expression->message, expression->element);
}

/* What the rest of the function puts belongs to this expression. */
#define EXPRESSION(batch, name)                                                                    \
	__attribute__((cleanup(end_expression), unused)) struct expression expression =            \
	        start_expression(batch, name)

void nft_load_meta(struct nft_batch *batch, enum nft_meta_keys key)
{
	EXPRESSION(batch, "meta");
	put_number(batch, NFTA_META_KEY, key);
	put_number(batch, NFTA_META_DREG, NFT_REG32_00);
}

void nft_load_direction(struct nft_batch *batch)
{
	EXPRESSION(batch, "ct");
	put_number(batch, NFTA_CT_KEY, NFT_CT_DIRECTION);
	put_number(batch, NFTA_CT_DREG, NFT_REG32_00);
}

void nft_load_payload(struct nft_batch *batch, enum nft_payload_bases base, uint32_t offset,
                      uint32_t size, uint32_t slot)
{
	EXPRESSION(batch, "payload");
	put_number(batch, NFTA_PAYLOAD_BASE, base);
	put_number(batch, NFTA_PAYLOAD_OFFSET, offset);
	put_number(batch, NFTA_PAYLOAD_LEN, size);
	put_number(batch, NFTA_PAYLOAD_DREG, NFT_REG32_00 + slot);
}

void nft_mask(struct nft_batch *batch, const void *mask, uint32_t size)
{
	static const uint8_t zeros[16];

	EXPRESSION(batch, "bitwise");
	put_number(batch, NFTA_BITWISE_SREG, NFT_REG32_00);
	put_number(batch, NFTA_BITWISE_DREG, NFT_REG32_00);
	put_number(batch, NFTA_BITWISE_LEN, size);
	put_data(batch, NFTA_BITWISE_MASK, mask, size);
	put_data(batch, NFTA_BITWISE_XOR, zeros, size);
}

void nft_compare(struct nft_batch *batch, enum nft_cmp_ops op, const void *value, uint32_t size)
{
	EXPRESSION(batch, "cmp");
	put_number(batch, NFTA_CMP_SREG, NFT_REG32_00);
	put_number(batch, NFTA_CMP_OP, op);
	put_data(batch, NFTA_CMP_DATA, value, size);
}

void nft_in_set(struct nft_batch *batch, const char *set)
{
	EXPRESSION(batch, "lookup");
	mnl_attr_put_strz(batch->message, NFTA_LOOKUP_SET, set);
	put_number(batch, NFTA_LOOKUP_SREG, NFT_REG32_00);
}

void nft_update_set(struct nft_batch *batch, const char *set)
{
	EXPRESSION(batch, "dynset");
	mnl_attr_put_strz(batch->message, NFTA_DYNSET_SET_NAME, set);
	put_number(batch, NFTA_DYNSET_OP, NFT_DYNSET_OP_UPDATE);
	put_number(batch, NFTA_DYNSET_SREG_KEY, NFT_REG32_00);
}

void nft_count(struct nft_batch *batch, const char *counter)
{
	EXPRESSION(batch, "objref");
	put_number(batch, NFTA_OBJREF_IMM_TYPE, NFT_OBJECT_COUNTER);
	mnl_attr_put_strz(batch->message, NFTA_OBJREF_IMM_NAME, counter);
}

void nft_reject(struct nft_batch *batch, enum nft_reject_types type)
{
	EXPRESSION(batch, "reject");
	put_number(batch, NFTA_REJECT_TYPE, type);
	mnl_attr_put_u8(batch->message, NFTA_REJECT_ICMP_CODE, NFT_REJECT_ICMPX_ADMIN_PROHIBITED);
}

void nft_verdict(struct nft_batch *batch, int verdict, const char *chain)
{
	EXPRESSION(batch, "immediate");
	put_number(batch, NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT);

	struct nlattr *data = mnl_attr_nest_start(batch->message, NFTA_IMMEDIATE_DATA);
	struct nlattr *nest = mnl_attr_nest_start(batch->message, NFTA_DATA_VERDICT);

	put_number(batch, NFTA_VERDICT_CODE, (uint32_t)verdict);
	if (chain)
		mnl_attr_put_strz(batch->message, NFTA_VERDICT_CHAIN, chain);
	mnl_attr_nest_end(batch->message, nest);
	mnl_attr_nest_end(batch->message, data);
}

/* The kernel has answered by the time that send returns, so every answer is read without waiting.
 */
static bool exchange(struct nft_batch *batch, mnl_cb_t on_answer, void *context, struct error *err)
{
	AUTO_CLOSE int fd =
	        socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_NETFILTER);
	char *answer = arena_alloc(batch->arena, 2 * MESSAGE_ROOM);
	bool answered = false;

	end_message(batch);
	if (batch->size > 64 << 10)
		setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ (int)batch->size }, sizeof(int));
	if (fd < 0 || send(fd, batch->bytes, batch->size, 0) != (ssize_t)batch->size)
		return error_errno(err, "cannot reach nftables");
	for (ssize_t size; (size = recv(fd, answer, 2 * MESSAGE_ROOM, 0)) >= 0; answered = true)
		if (mnl_cb_run(answer, (size_t)size, 0, 0, on_answer, context) == MNL_CB_ERROR)
			return error_errno(err, "nftables refused the request");
	return (errno == EAGAIN && answered) ||
	       error_errno(err, "cannot read the answer of nftables");
}

bool nft_commit(struct nft_batch *batch, struct error *err)
{
	start_message(batch, NFNL_MSG_BATCH_END, 0);
	return exchange(batch, NULL, NULL, err);
}

static int on_counter_field(const struct nlattr *attribute, void *packets)
{
	if (mnl_attr_get_type(attribute) == NFTA_COUNTER_PACKETS)
		*(uint64_t *)packets = be64toh(mnl_attr_get_u64(attribute));
	return MNL_CB_OK;
}

static int on_object_field(const struct nlattr *attribute, void *packets)
{
	if (mnl_attr_get_type(attribute) == NFTA_OBJ_DATA)
		return mnl_attr_parse_nested(attribute, on_counter_field, packets);
	return MNL_CB_OK;
}

static int on_object(const struct nlmsghdr *message, void *packets)
{
	return mnl_attr_parse(message, sizeof(struct nfgenmsg), on_object_field, packets);
}

bool nft_read_counter(struct arena *arena, uint8_t family, const char *name, uint64_t *packets,
                      struct error *err)
{
	struct nft_batch batch = { .arena = arena, .family = family };

	mnl_attr_put_strz(start_on_table(&batch, NFT_MSG_GETOBJ, 0), NFTA_OBJ_NAME, name);
	put_number(&batch, NFTA_OBJ_TYPE, NFT_OBJECT_COUNTER);
	return exchange(&batch, on_object, packets, err);
}
