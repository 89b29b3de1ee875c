#include "libexec/wire/frame.h"

enum scope {
	MACHINE,
	SESSION,
	STREAM
};

enum {
	FROM_EITHER = FROM_HOST | FROM_GUEST
};

static const struct shape {
	unsigned senders;
	enum scope scope;
	uint32_t min, max;
	bool has_payload;
} shapes[FRAME_TYPES] = {
	[FRAME_HELLO] = { FROM_GUEST, MACHINE, 0, UINT32_MAX, false },
	[FRAME_HOSTNAME] = { FROM_HOST, MACHINE, 0, FRAME_HOSTNAME_MAX, true },
	[FRAME_IPV4] = { FROM_HOST, MACHINE, 1, UINT32_MAX, false },
	[FRAME_IPV6] = { FROM_HOST, MACHINE, 0, 0, false },
	[FRAME_OPEN] = { FROM_HOST, SESSION, 0, 1, false },
	[FRAME_SIGNAL] = { FROM_HOST, SESSION, 1, FRAME_SIGNAL_MAX, false },
	[FRAME_SIGNAL_ALL] = { FROM_HOST, MACHINE, 1, FRAME_SIGNAL_MAX, false },
	[FRAME_RESIZE] = { FROM_HOST, SESSION, 0, UINT32_MAX, false },
	[FRAME_STARTED] = { FROM_GUEST, SESSION, 0, 0, false },
	[FRAME_FAILED] = { FROM_GUEST, SESSION, 0, FRAME_TEXT_MAX, true },
	[FRAME_EXITED] = { FROM_GUEST, SESSION, 0, 255, false },
	[FRAME_LISTEN] = { FROM_GUEST, MACHINE, 1, FRAME_PORTS - 1, false },
	[FRAME_UNLISTEN] = { FROM_GUEST, MACHINE, 1, FRAME_PORTS - 1, false },
	[FRAME_DATA] = { FROM_EITHER, STREAM, 1, FRAME_DATA_MAX, true },
	[FRAME_ACK] = { FROM_EITHER, STREAM, 1, FRAME_WINDOW, false },
	[FRAME_END] = { FROM_EITHER, STREAM, 0, 0, false },
};

enum frame_sender frame_source(enum frame_stream stream)
{
	return stream == STREAM_STDOUT || stream == STREAM_STDERR ? FROM_GUEST : FROM_HOST;
}

static bool is_allowed(const struct frame *frame, enum frame_sender sender)
{
	const struct shape *shape = &shapes[frame->type];
	unsigned sessions = shape->scope == MACHINE ? 1 : FRAME_SESSIONS;
	unsigned streams = shape->scope == STREAM ? FRAME_STREAMS : 1;

	if (!(shape->senders & sender) || frame->session >= sessions || frame->stream >= streams)
		return false;
	if (frame->value < shape->min || frame->value > shape->max)
		return false;
	if (frame->type == FRAME_DATA)
		return sender == frame_source(frame->stream);
	if (frame->type == FRAME_ACK)
		return sender != frame_source(frame->stream);
	return true;
}

static uint32_t load(const uint8_t *bytes, unsigned width)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < width; i++)
		number |= (uint32_t)bytes[i] << (8 * i);
	return number;
}

static void store(uint8_t *bytes, unsigned width, uint32_t number)
{
	for (unsigned i = 0; i < width; i++)
		bytes[i] = (uint8_t)(number >> (8 * i));
}

enum frame_result frame_decode(const uint8_t *bytes, size_t size, enum frame_sender sender,
                               struct frame *frame)
{
	if (size < FRAME_HEADER_SIZE)
		return FRAME_PARTIAL;
	if (bytes[0] >= FRAME_TYPES)
		return FRAME_INVALID;

	struct frame read = {
		.type = bytes[0],
		.stream = bytes[1],
		.session = (uint16_t)load(bytes + 2, 2),
		.value = load(bytes + 4, 4),
		.payload = shapes[bytes[0]].has_payload ? bytes + FRAME_HEADER_SIZE : NULL,
	};

	if (!is_allowed(&read, sender))
		return FRAME_INVALID;
	if (size < frame_size(&read))
		return FRAME_PARTIAL;
	*frame = read;
	return FRAME_COMPLETE;
}

void frame_encode_header(const struct frame *frame, uint8_t header[FRAME_HEADER_SIZE])
{
	store(header, 1, frame->type);
	store(header + 1, 1, frame->stream);
	store(header + 2, 2, frame->session);
	store(header + 4, 4, frame->value);
}

size_t frame_size(const struct frame *frame)
{
	return FRAME_HEADER_SIZE + (shapes[frame->type].has_payload ? (size_t)frame->value : 0);
}

void frame_clean_text(const void *text, size_t size, char line[FRAME_TEXT_MAX + 1])
{
	const char *bytes = text;
	size_t length = 0;

	for (size_t i = 0; i < size && length < FRAME_TEXT_MAX; i++) {
		if (bytes[i] > ' ' && bytes[i] <= '~')
			line[length++] = bytes[i];
		else if (length > 0 && line[length - 1] != ' ')
			line[length++] = ' ';
	}
	if (length > 0 && line[length - 1] == ' ')
		length--;
	line[length] = '\0';
}
