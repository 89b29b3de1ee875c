/* A first-in, first-out buffer of bytes that never grows. All zeros is an empty queue. */
#pragma once

#include "libexec/wire/frame.h"

#include <sys/types.h>

struct queue {
	size_t start, size;
	uint8_t bytes[FRAME_WINDOW];
};

const uint8_t *queue_front(const struct queue *queue);
size_t queue_room(const struct queue *queue);
void queue_drop(struct queue *queue, size_t size);

/* False, with nothing added, if it does not fit. */
bool queue_add(struct queue *queue, const void *bytes, size_t size);

/* One read() into the back, which must have room, or one write() from the front. */
ssize_t queue_read(struct queue *queue, int fd);
ssize_t queue_write(struct queue *queue, int fd, size_t limit);
