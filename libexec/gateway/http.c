#include "libexec/gateway/http.h"

#include <string.h>

#define END_OF_HEAD "\r\n\r\n"
#define TOKEN_CHARACTERS                                                                           \
	"!#$%&'*+-.^_`|~0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct span {
	const char *at;
	size_t size;
};

/* A head is parsed in one piece, so each callback gets the whole of its part. */
struct head {
	char *bytes;
	struct span url, field, host;
	unsigned hosts, encodings, websockets;
	bool parsed, ended;
};

struct body {
	struct http_reader *reader;
	const char *checked; /* How far the bytes between its data have been checked. */
};

static bool is(struct span span, const char *word)
{
	return span.size == strlen(word) && strncasecmp(span.at, word, span.size) == 0;
}

static int on_url(http_parser *parser, const char *at, size_t size)
{
	((struct head *)parser->data)->url = (struct span){ at, size };
	return 0;
}

static int on_field(http_parser *parser, const char *at, size_t size)
{
	((struct head *)parser->data)->field = (struct span){ at, size };
	for (size_t i = 0; i < size; i++)
		if (!at[i] || !strchr(TOKEN_CHARACTERS, at[i]))
			return -1;
	return 0;
}

/* After any other upgrade, such as to HTTP/2, the requests could not be read. */
static int on_value(http_parser *parser, const char *at, size_t size)
{
	static const char ignored[sizeof("Upgrade") - 1] = { 'I', 'g', 'n', 'o', 'r', 'e', 'd' };
	struct head *head = parser->data;
	struct span value = { at, size };

	while (value.size && (at[value.size - 1] == ' ' || at[value.size - 1] == '\t'))
		value.size--;
	if (is(head->field, "host")) {
		head->host = value;
		head->hosts++;
	} else if (is(head->field, "transfer-encoding")) {
		return is(value, "chunked") && head->encodings++ == 0 ? 0 : -1;
	} else if (is(head->field, "upgrade") && is(value, "websocket")) {
		head->websockets++;
	} else if (is(head->field, "upgrade")) {
		memcpy(head->bytes + (head->field.at - head->bytes), ignored, sizeof(ignored));
	}
	return 0;
}

static int on_head_end(http_parser *parser)
{
	((struct head *)parser->data)->parsed = true;
	return 0;
}

static int on_end(http_parser *parser)
{
	((struct head *)parser->data)->ended = true;
	http_parser_pause(parser, 1);
	return 0;
}

/* Each line ends in CR LF, and none is empty or goes on from the last. */
static bool has_plain_lines(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool starts_line = i == 0 || bytes[i - 1] == '\n';

		if ((bytes[i] == '\n') != (i > 0 && bytes[i - 1] == '\r') || bytes[i] == '\0' ||
		    (starts_line && (bytes[i] == ' ' || bytes[i] == '\t')))
			return false;
	}
	return bytes[0] != '\r';
}

/* HOST[:PORT] */
static bool read_authority(struct span authority, char host[NAME_MAX_LENGTH + 1])
{
	char text[NAME_MAX_LENGTH + sizeof(".:65535")] = "";

	if (authority.size >= sizeof(text))
		return false;
	memcpy(text, authority.at, authority.size);

	size_t length = text[0] == '[' ? strcspn(text, "]") + 1 : strcspn(text, ":");
	const char *port = length < authority.size ? text + length : "";

	if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")]))
		return false;
	if (name_read_host(text, length, host))
		return true;
	host[0] = '\0';
	return length > 0 && strspn(text, text[0] == '[' ? "[]:.0123456789abcdefABCDEF"
	                                                 : ".0123456789") >= length;
}

/* A server goes by the host in an absolute URL, so that has to be the same. */
static bool check_url(const struct head *head)
{
	const size_t scheme = strlen("http://"), end = scheme + head->host.size;
	const struct span url = head->url;

	if (url.size > 0 && (url.at[0] == '/' || is(url, "*")))
		return true;
	return head->hosts && url.size >= end && strncasecmp(url.at, "http://", scheme) == 0 &&
	       strncasecmp(url.at + scheme, head->host.at, head->host.size) == 0 &&
	       (url.size == end || url.at[end] == '/');
}

/* The library takes any bytes for "TTP/", and a tab for part of a URL. */
static bool has_plain_first_line(const struct head *head)
{
	const char *rest = head->url.at + head->url.size;

	for (size_t i = 0; i < head->url.size; i++)
		if ((unsigned char)head->url.at[i] <= ' ')
			return false;
	return strncmp(rest, " HTTP/1.", strlen(" HTTP/1.")) == 0;
}

static bool check_head(const http_parser *parser, const struct head *head, struct http_part *part)
{
	if (!head->parsed || parser->method == HTTP_CONNECT || parser->http_major != 1 ||
	    (head->encodings && parser->http_minor == 0) || (head->websockets && !head->ended))
		return false;
	if (head->hosts > 1 || (head->hosts && !read_authority(head->host, part->host)))
		return false;
	part->opens_websocket = head->websockets;
	return check_url(head) && has_plain_first_line(head);
}

static bool has_failed(const http_parser *parser)
{
	return parser->http_errno != HPE_OK && parser->http_errno != HPE_PAUSED;
}

static struct http_part read_head(struct http_reader *reader, char *bytes, size_t size)
{
	static const http_parser_settings none, settings = {
		.on_url = on_url,
		.on_header_field = on_field,
		.on_header_value = on_value,
		.on_headers_complete = on_head_end,
		.on_message_complete = on_end,
	};
	const char *end = memmem(bytes, size, END_OF_HEAD, strlen(END_OF_HEAD));
	struct http_part part = { HTTP_PART_BAD,
		                  .size = end ? (size_t)(end - bytes) + strlen(END_OF_HEAD)
		                              : size };
	struct head head = { .bytes = bytes };
	http_parser *parser = &reader->parser;

	http_parser_init(parser, HTTP_REQUEST);
	parser->data = &head;

	size_t read = http_parser_execute(parser, end ? &settings : &none, bytes, part.size);

	parser->data = NULL;
	if (has_failed(parser) || read != part.size || !has_plain_lines(bytes, part.size))
		return part;
	if (!end)
		part.kind = HTTP_PART_MORE;
	else if (check_head(parser, &head, &part))
		part.kind = HTTP_PART_HEAD;
	reader->in_body = part.kind == HTTP_PART_HEAD && !head.ended;
	reader->owed = '\0';
	return part;
}

/* The library takes any bytes for the CR LF around a chunk, where a server might not. */
static bool check_framing(struct body *body, const char *end)
{
	for (char *owed = &body->reader->owed; body->checked < end; body->checked++) {
		char byte = *body->checked;

		if (*owed ? byte != *owed : byte == '\n')
			return false;
		*owed = byte == '\r' ? '\n' : '\0';
	}
	return true;
}

static int on_data(http_parser *parser, const char *at, size_t size)
{
	struct body *body = parser->data;

	if (!check_framing(body, at))
		return -1;
	body->checked = at + size;
	body->reader->owed = '\r';
	return 0;
}

static int on_body_end(http_parser *parser)
{
	((struct body *)parser->data)->reader->in_body = false;
	http_parser_pause(parser, 1);
	return 0;
}

static struct http_part read_body(struct http_reader *reader, const char *bytes, size_t size)
{
	static const http_parser_settings settings = { .on_body = on_data,
		                                       .on_message_complete = on_body_end };
	struct body body = { reader, bytes };

	reader->parser.data = &body;

	size_t read = http_parser_execute(&reader->parser, &settings, bytes, size);
	bool good = !has_failed(&reader->parser) && read > 0 && check_framing(&body, bytes + read);

	reader->parser.data = NULL;
	return (struct http_part){ good ? HTTP_PART_BODY : HTTP_PART_BAD, .size = read };
}

struct http_part http_read(struct http_reader *reader, char *bytes, size_t size)
{
	if (size == 0)
		return (struct http_part){ .kind = HTTP_PART_MORE };
	return reader->in_body ? read_body(reader, bytes, size) : read_head(reader, bytes, size);
}
