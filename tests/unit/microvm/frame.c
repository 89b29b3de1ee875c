#include "libexec/wire/frame.h"

#include "libexec/wire/ports.h"
#include "tests/unit/support.h"

static uint8_t wire[FRAME_HEADER_SIZE + FRAME_DATA_MAX];

static enum frame_result decode(struct frame frame, enum frame_sender sender)
{
	frame_encode_header(&frame, wire);
	return frame_decode(wire, sizeof(wire), sender, &frame);
}

Test(microvm_frame, comes_out_as_it_went_in)
{
	struct frame frame;

	frame_encode_header(&(struct frame){ FRAME_DATA, STREAM_STDERR, 7, 300 }, wire);
	cr_assert_eq(frame_decode(wire, 308, FROM_GUEST, &frame), FRAME_COMPLETE);
	cr_expect(frame.type == FRAME_DATA && frame.stream == STREAM_STDERR);
	cr_expect(frame.session == 7 && frame.value == 300);
	cr_expect_eq(frame.payload, wire + FRAME_HEADER_SIZE);
	cr_expect_eq(frame_size(&frame), 308);
	for (size_t size = 0; size < 308; size++)
		cr_assert_eq(frame_decode(wire, size, FROM_GUEST, &frame), FRAME_PARTIAL);
}

Test(microvm_frame, a_guest_cannot_overstep_a_bound_or_speak_for_the_host)
{
	const struct frame forbidden[] = {
		{ FRAME_TYPES },
		{ FRAME_OPEN },
		{ FRAME_SIGNAL, .value = 9 },
		{ FRAME_HOSTNAME },
		{ FRAME_HELLO, .session = 1 },
		{ FRAME_STARTED, .session = FRAME_SESSIONS },
		{ FRAME_STARTED, .stream = 1 },
		{ FRAME_EXITED, .value = 256 },
		{ FRAME_FAILED, .value = FRAME_TEXT_MAX + 1 },
		{ FRAME_LISTEN, .value = FRAME_PORTS },
		{ FRAME_DATA, STREAM_STDOUT, .value = FRAME_DATA_MAX + 1 },
		{ FRAME_DATA, STREAM_STDOUT, .value = UINT32_MAX },
		{ FRAME_DATA, STREAM_STDIN, .value = 1 },
		{ FRAME_DATA, STREAM_DOCUMENT, .value = 1 },
		{ FRAME_ACK, STREAM_STDOUT, .value = 1 },
		{ FRAME_END, FRAME_STREAMS },
	};

	for (size_t i = 0; i < LENGTH(forbidden); i++)
		cr_expect_eq(decode(forbidden[i], FROM_GUEST), FRAME_INVALID, "row %zu", i);
	cr_expect_eq(decode((struct frame){ FRAME_EXITED, .value = 255 }, FROM_GUEST),
	             FRAME_COMPLETE);
	cr_expect_eq(decode((struct frame){ FRAME_OPEN }, FROM_HOST), FRAME_COMPLETE);
}

Test(microvm_frame, text_becomes_one_bounded_line_that_cannot_steer_a_terminal)
{
	const char text[] = "\n\x1b[2Jone\r\n\0two\x9b\n";
	char line[FRAME_TEXT_MAX + 1];

	frame_clean_text(text, sizeof(text) - 1, line);
	cr_expect_str_eq(line, "[2Jone two");
	memset(wire, 'x', sizeof(wire));
	frame_clean_text(wire, sizeof(wire), line);
	cr_expect_eq(strlen(line), FRAME_TEXT_MAX);
}

Test(microvm_ports, only_a_lasting_change_is_news)
{
	static struct ports ports;
	uint32_t port;
	bool open;

	ports_set(&ports, 80, true);
	ports_set(&ports, 80, false);
	cr_expect_not(ports_have_news(&ports));
	ports_set(&ports, FRAME_PORTS - 1, true);
	cr_expect(ports_take_news(&ports, &port, &open) && port == FRAME_PORTS - 1 && open);
	cr_expect_not(ports_take_news(&ports, &port, &open));
	ports_close_all(&ports);
	cr_expect(ports_take_news(&ports, &port, &open) && port == FRAME_PORTS - 1 && !open);
}
