#include "libexec/wire/queue.h"

#include <string.h>
#include <unistd.h>

const uint8_t *queue_front(const struct queue *queue)
{
	return queue->bytes + queue->start;
}

size_t queue_room(const struct queue *queue)
{
	return sizeof(queue->bytes) - queue->size;
}

void queue_drop(struct queue *queue, size_t size)
{
	queue->size -= size;
	queue->start = queue->size > 0 ? queue->start + size : 0;
}

/* Where size more bytes can go. */
static uint8_t *back(struct queue *queue, size_t size)
{
	if (queue->start + size > queue_room(queue)) {
		memmove(queue->bytes, queue_front(queue), queue->size);
		queue->start = 0;
	}
	return queue->bytes + queue->start + queue->size;
}

bool queue_add(struct queue *queue, const void *bytes, size_t size)
{
	if (size > queue_room(queue))
		return false;
	if (size > 0)
		memcpy(back(queue, size), bytes, size);
	queue->size += size;
	return true;
}

ssize_t queue_read(struct queue *queue, int fd)
{
	ssize_t got = read(fd, back(queue, queue_room(queue)), queue_room(queue));

	if (got > 0)
		queue->size += (size_t)got;
	return got;
}

ssize_t queue_write(struct queue *queue, int fd, size_t limit)
{
	ssize_t written = write(fd, queue_front(queue), queue->size < limit ? queue->size : limit);

	if (written > 0)
		queue_drop(queue, (size_t)written);
	return written;
}
