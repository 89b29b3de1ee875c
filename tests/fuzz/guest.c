/* What a microVM's guest sends: frames on the link, and text on the console. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libexec/vmm/vmm.h"

#define OPEN_SESSIONS 2

struct host {
	struct link link;
	struct ports ports;
	struct session sessions[FRAME_SESSIONS];
	int fds[OPEN_SESSIONS][FRAME_STREAMS];
};

static void check_line(const char *line)
{
	FUZZ_REQUIRE(strnlen(line, FRAME_TEXT_MAX + 1) <= FRAME_TEXT_MAX);
	for (; *line; line++)
		FUZZ_REQUIRE(*line >= ' ' && *line <= '~');
}

/* The workload of session 0 has endless input, and that of session 1 none. */
static void begin(struct host *host)
{
	host->link.peer = FROM_GUEST;
	for (uint16_t id = 0; id < OPEN_SESSIONS; id++) {
		for (int stream = 0; stream < FRAME_STREAMS; stream++)
			host->fds[id][stream] =
			        open(id == 0 && stream == STREAM_STDIN ? "/dev/zero" : "/dev/null",
			             O_RDWR | O_CLOEXEC);
		session_begin(&host->sessions[id], &host->link, id, host->fds[id], false);
	}
}

/* Every descriptor must then be closed, whatever the guest said. */
static void end(struct host *host)
{
	for (int id = 0; id < OPEN_SESSIONS; id++) {
		struct session *session = &host->sessions[id];

		session_receive(session, &(struct frame){ .type = FRAME_FAILED, .payload = "" });
		check_line(session->failure);
		FUZZ_REQUIRE(session->status >= 0 && session->status <= 255);
		for (int stream = 0; stream < FRAME_STREAMS; stream++)
			stream_close(&session->streams[stream]);
		for (int stream = 0; stream < FRAME_STREAMS; stream++)
			FUZZ_REQUIRE(fcntl(host->fds[id][stream], F_GETFD) < 0);
	}
}

/* Moves the streams on, and checks that all the host says in answer is well-formed. */
static void answer(struct host *host, struct session *session)
{
	struct queue *out = &host->link.out;
	struct frame frame;

	for (int stream = 0; stream < FRAME_STREAMS; stream++)
		stream_pump(&session->streams[stream]);
	while (out->size) {
		FUZZ_REQUIRE(frame_decode(queue_front(out), out->size, FROM_HOST, &frame) ==
		             FRAME_COMPLETE);
		queue_drop(out, frame_size(&frame));
	}
}

static void receive(struct host *host, const struct frame *frame)
{
	struct session *session = &host->sessions[frame->session];
	uint32_t port;
	bool open;

	if (frame->type == FRAME_LISTEN || frame->type == FRAME_UNLISTEN) {
		ports_set(&host->ports, frame->value, frame->type == FRAME_LISTEN);
		if (ports_take_news(&host->ports, &port, &open))
			FUZZ_REQUIRE(port == frame->value && open == (frame->type == FRAME_LISTEN));
	} else if (session_receive(session, frame)) {
		FUZZ_REQUIRE(frame->session < OPEN_SESSIONS);
		answer(host, session);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct host host;
	struct console console = { 0 };
	uint8_t header[FRAME_HEADER_SIZE];
	struct frame frame;

	console_add(&console, (const char *)data, size);
	check_line(console.line);

	memset(&host, 0, sizeof(host));
	begin(&host);
	/* Straight from the input, where AddressSanitizer sees a read past a frame's end. */
	while (host.link.state == LINK_UP &&
	       frame_decode(data, size, FROM_GUEST, &frame) == FRAME_COMPLETE) {
		frame_encode_header(&frame, header);
		FUZZ_REQUIRE(frame_size(&frame) <= size &&
		             memcmp(header, data, sizeof(header)) == 0);
		receive(&host, &frame);
		data += frame_size(&frame);
		size -= frame_size(&frame);
	}
	end(&host);
	return 0;
}
