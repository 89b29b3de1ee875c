/* The host's side of a session, against a guest that the test plays. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "libexec/vmm/vmm.h"
#include "tests/unit/support.h"

static struct link to_guest = { .peer = FROM_GUEST };
static struct session session;
static int input, output; /* the engine's ends */
static char bulk[FRAME_DATA_MAX];

static void begin(void)
{
	int in[2], out[2];

	signal(SIGPIPE, SIG_IGN);
	cr_assert(pipe2(in, O_NONBLOCK) == 0 && pipe(out) == 0);
	input = in[1];
	output = out[0];
	session_begin(
	        &session, &to_guest, 1,
	        (int[]){ in[0], out[1], open("/dev/null", O_WRONLY), open("/dev/null", O_RDONLY) },
	        false);
}

static bool guest_says(enum frame_type type, enum frame_stream stream, uint32_t value,
                       const void *payload)
{
	return session_receive(&session, &(struct frame){ type, stream, 1, value, payload }) &&
	       to_guest.state == LINK_UP;
}

static void start(void)
{
	begin();
	cr_assert(guest_says(FRAME_STARTED, 0, 0, NULL));
}

/* Empties the link, and adds up the values of one type of frame. */
static size_t guest_hears(enum frame_type type)
{
	struct frame frame;
	size_t total = 0;

	while (frame_decode(queue_front(&to_guest.out), to_guest.out.size, FROM_HOST, &frame) ==
	       FRAME_COMPLETE) {
		total += frame.type != type ? 0 : frame.value ? frame.value : 1;
		queue_drop(&to_guest.out, frame_size(&frame));
	}
	cr_assert_eq(to_guest.out.size, 0);
	return total;
}

Test(microvm_session, frames_out_of_turn_are_refused)
{
	cr_expect_not(guest_says(FRAME_STARTED, 0, 0, NULL), "in a session that nobody opened");
	begin();
	cr_expect_not(guest_says(FRAME_EXITED, 0, 0, NULL));
	cr_expect(guest_says(FRAME_STARTED, 0, 0, NULL));
	cr_expect_not(guest_says(FRAME_STARTED, 0, 0, NULL));
	cr_expect_not(guest_says(FRAME_HELLO, 0, FRAME_VERSION, NULL));
	cr_expect_not(guest_says(FRAME_FAILED, 0, 1, "x"));
	cr_expect(guest_says(FRAME_EXITED, 0, 0, NULL));
	cr_expect_not(guest_says(FRAME_DATA, STREAM_STDOUT, 1, "x"));
}

Test(microvm_session, output_is_held_only_up_to_the_window, .init = start)
{
	for (int i = 0; i < FRAME_WINDOW / FRAME_DATA_MAX; i++)
		cr_assert(guest_says(FRAME_DATA, STREAM_STDOUT, sizeof(bulk), bulk));
	cr_expect_not(guest_says(FRAME_DATA, STREAM_STDOUT, 1, bulk));
}

Test(microvm_session, input_stops_at_the_window_until_it_is_acknowledged, .init = start)
{
	size_t sent = 0;

	for (int i = 0; i < 20; i++) {
		cr_assert(write(input, bulk, sizeof(bulk)) > 0 || i > 4);
		stream_pump(&session.streams[STREAM_STDIN]);
		sent += guest_hears(FRAME_DATA);
	}
	cr_expect_eq(sent, FRAME_WINDOW);
	cr_expect(guest_says(FRAME_ACK, STREAM_STDIN, FRAME_WINDOW, NULL));
	stream_pump(&session.streams[STREAM_STDIN]);
	cr_expect_eq(guest_hears(FRAME_DATA), FRAME_DATA_MAX);
	cr_expect_not(guest_says(FRAME_ACK, STREAM_STDIN, FRAME_DATA_MAX + 1, NULL));
}

Test(microvm_session, is_not_done_until_its_output_is_written, .init = start)
{
	char text[8] = "";

	cr_assert(guest_says(FRAME_DATA, STREAM_STDOUT, 4, "last"));
	cr_assert(guest_says(FRAME_EXITED, 0, 3, NULL));
	cr_expect_not(session_is_done(&session));
	stream_pump(&session.streams[STREAM_STDOUT]);
	cr_expect(session_is_done(&session) && session.status == 3);
	cr_expect_eq(read(output, text, sizeof(text)), 4);
	cr_expect_str_eq(text, "last");
}

Test(microvm_session, a_reader_that_has_gone_ends_the_stream_in_the_guest, .init = start)
{
	close(output);
	cr_assert(guest_says(FRAME_DATA, STREAM_STDOUT, 1, "x"));
	stream_pump(&session.streams[STREAM_STDOUT]);
	cr_expect_eq(guest_hears(FRAME_END), 1);
	cr_expect(guest_says(FRAME_DATA, STREAM_STDOUT, 1, "x"), "it may have been on its way");
}

Test(microvm_session, a_guest_that_never_reads_is_given_up_on, .init = start)
{
	for (int i = 0; i <= FRAME_WINDOW / FRAME_HEADER_SIZE; i++)
		session_signal(&session, SIGTERM);
	cr_expect_eq(to_guest.state, LINK_STUCK);
}

Test(microvm_console, keeps_qemu_s_complaint_rather_than_virtiofsd_s_echo_of_it)
{
	const char text[] = "qemu: no memory\nvirtio_loop: Unexpected poll revents 11\n";
	struct console console = { 0 };

	console_add(&console, text, sizeof(text) - 1);
	cr_expect_str_eq(console.line, "qemu: no memory");
}

Test(microvm_console, keeps_what_virtiofsd_rejected_rather_than_its_usage)
{
	const char text[] =
	        "error: unexpected argument '--x'\n\nFor more information, try '--help'.\n";
	struct console console = { 0 };

	console_add(&console, text, sizeof(text) - 1);
	cr_expect_str_eq(console.line, "error: unexpected argument '--x'");
}

Test(microvm_console, keeps_the_panic_rather_than_what_follows_it)
{
	const char text[] = "early\r\n\r\nKernel panic - \x1b[mno init\r\nCall Trace:\r\n";
	struct console console = { 0 };

	memset(bulk, 'x', sizeof(bulk));
	console_add(&console, bulk, sizeof(bulk));
	console_add(&console, text, sizeof(text) - 1);
	cr_expect_str_eq(console.line, "Kernel panic - [mno init");
}
