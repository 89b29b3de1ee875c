#include "installer/api.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "installer/values.h"

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"
#define TOKEN_LIMIT (64 << 10)
#define TIMEOUT_S 20
#define PATIENCE_MS 120000
#define PAGE_ITEMS 25
#define TOO_MANY_REQUESTS 429

struct exchange {
	struct arena *arena;
	enum evhttp_cmd_type method;
	const char *path, *body;
	const char *host, *token;
	int64_t port;

	struct event_base *events;
	int status; /* 0 if no answer came. */
	struct buffer answer;
};

static void take_answer(struct evhttp_request *request, void *context)
{
	struct exchange *exchange = context;

	if (request) {
		struct evbuffer *body = evhttp_request_get_input_buffer(request);
		size_t size = evbuffer_get_length(body);

		exchange->status = evhttp_request_get_response_code(request);
		exchange->answer = (struct buffer){ arena_alloc(exchange->arena, size + 1), size };
		evbuffer_remove(body, exchange->answer.data, size);
	}
	event_base_loopbreak(exchange->events);
}

static struct evhttp_request *make_request(struct exchange *exchange)
{
	struct arena *arena = exchange->arena;
	struct evhttp_request *request = arena_must(evhttp_request_new(take_answer, exchange));
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_add_header(headers, "Host", "kubernetes.default.svc");
	evhttp_add_header(headers, "User-Agent", "runtier-installer/" PACKAGE_VERSION);
	evhttp_add_header(headers, "Accept", "application/json");
	evhttp_add_header(headers, "Authorization",
	                  arena_printf(arena, "Bearer %s", exchange->token));
	if (exchange->body) {
		evhttp_add_header(headers, "Content-Type", "application/merge-patch+json");
		evhttp_add_header(headers, "Content-Length",
		                  arena_printf(arena, "%zu", strlen(exchange->body)));
		evbuffer_add(evhttp_request_get_output_buffer(request), exchange->body,
		             strlen(exchange->body));
	}
	return request;
}

/* The connection takes over `tls`. */
static void converse(struct exchange *exchange, SSL *tls)
{
	struct event_base *events = arena_must(event_base_new());
	struct bufferevent *stream = arena_must(
	        bufferevent_openssl_socket_new(events, -1, tls, BUFFEREVENT_SSL_CONNECTING,
	                                       BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
	struct evhttp_connection *connection = arena_must(evhttp_connection_base_bufferevent_new(
	        events, NULL, stream, exchange->host, (uint16_t)exchange->port));

	exchange->events = events;
	evhttp_connection_set_timeout(connection, TIMEOUT_S);
	evhttp_connection_set_max_body_size(connection, JSON_MAX_SIZE);
	if (evhttp_make_request(connection, make_request(exchange), exchange->method,
	                        exchange->path) == 0)
		event_base_dispatch(events);
	evhttp_connection_free(connection);
	event_base_free(events);
}

/* Fails only for what another try would not cure. */
static bool try_once(struct exchange *exchange, struct error *err)
{
	SSL_CTX *context = arena_must(SSL_CTX_new(TLS_client_method()));
	bool trusted = SSL_CTX_load_verify_locations(context, ACCOUNT "/ca.crt", NULL) == 1;
	SSL *tls = arena_must(SSL_new(context));
	long verdict = X509_V_OK;

	exchange->status = 0;
	SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
	trusted = trusted && SSL_set1_host(tls, exchange->host) == 1;
	if (trusted) {
		SSL_up_ref(tls);
		converse(exchange, tls);
		verdict = SSL_get_verify_result(tls);
	}
	SSL_free(tls);
	SSL_CTX_free(context);
	if (!trusted)
		return error_set(err, "cannot load the cluster's certificate, " ACCOUNT "/ca.crt");
	return verdict == X509_V_OK || error_set(err, "the API server's certificate is refused: %s",
	                                         X509_verify_cert_error_string(verdict));
}

static bool find_server(struct exchange *exchange, struct error *err)
{
	const char *port = values_variable("KUBERNETES_SERVICE_PORT", err);
	struct buffer token;

	exchange->host = values_variable("KUBERNETES_SERVICE_HOST", err);
	if (!exchange->host || !port ||
	    !file_read(exchange->arena, ACCOUNT "/token", TOKEN_LIMIT, &token, err))
		return false;
	exchange->token = token.data;
	return text_to_int(port, &exchange->port) || error_set(err, "\"%s\" is no port", port);
}

static bool is_away(int status)
{
	return status == 0 || status == TOO_MANY_REQUESTS || status >= HTTP_INTERNAL;
}

static struct json *call(struct exchange *exchange, struct error *err)
{
	int64_t deadline = clock_ms() + PATIENCE_MS;

	if (!find_server(exchange, err))
		return NULL;
	for (;; sleep(1)) {
		if (!try_once(exchange, err))
			return NULL;
		if (!is_away(exchange->status) || clock_ms() > deadline)
			break;
	}
	if (exchange->status == 0) {
		error_advise(err, "let runtier's pods reach it",
		             "the API server at %s does not answer", exchange->host);
		return NULL;
	}

	struct json *answer = json_parse(exchange->arena, exchange->answer, JSON_STRICT, err);
	const char *message = json_get_text(answer, "message");

	if (exchange->status / 100 == 2)
		return answer;
	error_set(err, "the API server answered %d: %.700s", exchange->status,
	          message ? message : exchange->answer.data);
	err->code = exchange->status == HTTP_NOTFOUND ? ENOENT : 0;
	return NULL;
}

struct json *api_get(struct arena *arena, const char *path, struct error *err)
{
	return call(&(struct exchange){ arena, EVHTTP_REQ_GET, .path = path }, err);
}

struct json *api_delete(struct arena *arena, const char *path, struct error *err)
{
	return call(&(struct exchange){ arena, EVHTTP_REQ_DELETE, .path = path }, err);
}

struct json *api_patch(const char *path, const struct json *merge_patch, struct error *err)
{
	return call(&(struct exchange){ merge_patch->arena, EVHTTP_REQ_PATCH, path,
	                                .body = json_print(merge_patch, JSON_COMPACT).data },
	            err);
}

bool api_list(struct arena *arena, const char *path, const char *(*describe)(const struct json *),
              struct strv *found, struct error *err)
{
	const char *next = "";

	do {
		AUTO_ARENA struct arena *page = arena_new();
		const struct json *list = api_get(
		        page, arena_printf(page, "%s&limit=%d&continue=%s", path, PAGE_ITEMS, next),
		        err);
		const char *token = json_get_text(list, "metadata.continue");

		if (!list)
			return false;
		json_each(item, json_get(list, "items")) {
			const char *text = describe(item);

			if (text)
				strv_add(arena, found, arena_strdup(arena, text));
		}

		char *encoded = arena_must(evhttp_encode_uri(token ? token : ""));

		next = arena_strdup(arena, encoded);
		free(encoded);
	} while (*next);
	return true;
}
