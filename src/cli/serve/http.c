#include "cli/serve/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "cli/driver/errand.h"
#include "cli/serve/guard.h"
#include "output/escape.h"

#define HTTP_LIBRARY "libmicrohttpd.so.12"
#define MOST_CONNECTIONS 256
#define IDLE_SECONDS 120
/* Each takes all cores, and the memory of a whole command. */
#define MOST_ERRANDS 2

/* clang-format off */
#define MHD_FUNCTIONS(X) \
	X(add_response_header) X(create_response_from_buffer) X(destroy_response) \
	X(get_connection_info) X(get_daemon_info) X(get_timeout) X(lookup_connection_value) \
	X(queue_response) X(resume_connection) X(run) X(start_daemon) X(stop_daemon) \
	X(suspend_connection)
/* clang-format on */

static struct libmhd {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
	MHD_FUNCTIONS(DECLARE)
} mhd;

struct http_request {
	struct http_server *server;
	struct MHD_Connection *connection;
	const struct http_route *route; /* NULL until it has been let in */
	struct errand errand;
	struct error *error;
};

struct http_server {
	struct MHD_Daemon *daemon;
	uint16_t port;
	struct secret token, ticket;
	bool is_ticket_used;
	const struct http_route *routes;
	void *context;
	VEC(struct http_request *) suspended; /* the oldest first */
};

const char *http_parameter(const struct http_request *request, const char *name)
{
	const char *value =
		mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);

	return value && *value ? value : NULL;
}

static const char *header_of(const struct http_request *request, const char *name)
{
	return mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result respond(const struct http_request *request, unsigned status,
			       const char *content_type, struct buffer *body, const char *location)
{
	size_t size_bytes = body->size;
	struct MHD_Response *response = mhd.create_response_from_buffer(
		size_bytes, buffer_take_text(body), MHD_RESPMEM_MUST_FREE);
	const char *const headers[][2] = {
		{ "Content-Type", content_type },
		{ "Location", location },
		{ "Cache-Control", "no-store" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Content-Security-Policy", "frame-ancestors 'none'" },
	};

	if (!response)
		return MHD_NO;
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		if (headers[i][1])
			mhd.add_response_header(response, headers[i][0], headers[i][1]);

	enum MHD_Result result = mhd.queue_response(request->connection, status, response);
	mhd.destroy_response(response);
	return result;
}

static enum MHD_Result refuse(const struct http_request *request, unsigned status,
			      const char *message)
{
	struct buffer body = { 0 };

	buffer_add_text(&body, "{\"message\":");
	add_json_string(&body, message);
	buffer_add_text(&body, "}\n");
	return respond(request, status, "application/json", &body, NULL);
}

static enum MHD_Result send_answer(struct http_request *request)
{
	const struct error *error = request->error;

	if (!error)
		return respond(request, MHD_HTTP_OK, request->route->content_type,
			       &request->errand.output, NULL);
	return refuse(request,
		      error->kind == ERROR_USAGE ? MHD_HTTP_BAD_REQUEST
						 : MHD_HTTP_INTERNAL_SERVER_ERROR,
		      error->message);
}

static struct error *work_out(void *opaque, struct buffer *into)
{
	const struct http_request *request = opaque;

	return request->route->answer(request->server->context, request, into);
}

static enum MHD_Result take_ticket(const struct http_request *request)
{
	CLEANUP(freep) char *location = memory_format("/?token=%s", request->server->token.text);

	request->server->is_ticket_used = true;
	return respond(request, MHD_HTTP_SEE_OTHER, NULL, &(struct buffer){ 0 }, location);
}

static enum MHD_Result admit(struct http_request *request, const char *method, const char *path)
{
	struct http_server *server = request->server;

	if (!headers_are_local(header_of(request, "Host"), header_of(request, "Origin")))
		return refuse(request, MHD_HTTP_FORBIDDEN,
			      "only this page may ask, at 127.0.0.1 or localhost");
	if (!server->is_ticket_used &&
	    secret_matches(&server->ticket, http_parameter(request, "ticket")))
		return take_ticket(request);
	if (!secret_matches(&server->token, http_parameter(request, "token")))
		return refuse(request, MHD_HTTP_FORBIDDEN,
			      "use the whole address that 'kblame open' printed");
	if (!text_in_words(method, "GET HEAD"))
		return refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served");
	for (const struct http_route *route = server->routes; route->path; route++)
		if (text_equal(route->path, path))
			request->route = route;
	return request->route ? MHD_YES : refuse(request, MHD_HTTP_NOT_FOUND, "no such page");
}

/* It is called for the headers, for the end of the request, and again after a suspension. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_bytes, void **state)
{
	struct http_request *request = *state;

	if (!request) {
		*state = request = NEW(struct http_request);
		*request = (struct http_request){ context, connection };
		return admit(request, method, path);
	}
	if (*upload_bytes || !request->route)
		return MHD_NO;
	if (!request->route->is_slow) {
		request->error = work_out(request, &request->errand.output);
	} else if (!request->error && !request->errand.output.size) {
		VEC_PUSH(&request->server->suspended, request);
		mhd.suspend_connection(connection);
		return MHD_YES;
	}
	return send_answer(request);
}

static void on_end(void *context, struct MHD_Connection *connection, void **state,
		   enum MHD_RequestTerminationCode reason)
{
	struct http_request *request = *state;

	if (!request)
		return;
	errand_deinit(&request->errand);
	error_free(request->error);
	free(request);
}

/* We bind it ourselves, as the library does not say why it could not. */
static struct error *bind_loopback(uint16_t *port, int *ret_fd)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	socklen_t size_bytes = sizeof(address);
	int fd = *ret_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
	    bind(fd, (struct sockaddr *)&address, size_bytes) != 0 || listen(fd, SOMAXCONN) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size_bytes) != 0)
		return error_new("cannot listen on port %u: %s", *port, strerror(errno));
	*port = ntohs(address.sin_port);
	return NULL;
}

struct error *http_listen(uint16_t port, const struct http_route *routes, struct http_server **ret)
{
#define PLACE(name) { "MHD_" #name, offsetof(struct libmhd, name) },
	static const struct library_function functions[] = { MHD_FUNCTIONS(PLACE) };
	CLEANUP(http_freep) struct http_server *server = NEW(struct http_server);
	CLEANUP(closep) int fd = -1;

	*server = (struct http_server){ .port = port, .routes = routes };
	TRY(error_wrap(library_load(HTTP_LIBRARY, functions, ARRAY_SIZE(functions), &mhd),
		       "libmicrohttpd must be installed"));
	TRY(secret_make(&server->token));
	TRY(secret_make(&server->ticket));
	TRY(bind_loopback(&server->port, &fd));
	server->daemon = mhd.start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL,
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
		IDLE_SECONDS, MHD_OPTION_END);
	if (!server->daemon)
		return error_new("libmicrohttpd could not start a server");
	take_fd(&fd); /* the library closes it */
	*ret = TAKE(server);
	return NULL;
}

void http_free(struct http_server *server)
{
	if (!server)
		return;
	VEC_FOR_EACH(request, &server->suspended)
		mhd.resume_connection((*request)->connection);
	if (server->daemon)
		mhd.stop_daemon(server->daemon);
	VEC_FREE(&server->suspended);
	free(server);
}

uint16_t http_port(const struct http_server *server)
{
	return server->port;
}

char *http_address(const struct http_server *server)
{
	return memory_format("http://127.0.0.1:%u/?token=%s", server->port, server->token.text);
}

char *http_ticket_address(const struct http_server *server)
{
	return memory_format("http://127.0.0.1:%u/?ticket=%s", server->port, server->ticket.text);
}

/* Two for each suspended request, and then the library's. */
static size_t list_descriptors(const struct http_server *server, struct pollfd *ret)
{
	size_t count = 0;

	VEC_FOR_EACH(each, &server->suspended) {
		const struct http_request *request = *each;
		const union MHD_ConnectionInfo *info = mhd.get_connection_info(
			request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);

		ret[count++] = (struct pollfd){ info->connect_fd, POLLRDHUP };
		ret[count++] =
			(struct pollfd){ request->errand.pid ? request->errand.fd : -1, POLLIN };
	}
	ret[count++] = (struct pollfd){
		mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN
	};
	return count;
}

static bool is_over(struct http_request *request, const struct pollfd news[2])
{
	if (!request->error && news[0].revents) {
		errand_deinit(&request->errand);
		request->error = error_cancelled();
	}
	return request->error ||
	       (news[1].revents && errand_collect(&request->errand, &request->error));
}

static void resume_those_over(struct http_server *server, const struct pollfd *news)
{
	size_t kept = 0;

	for (size_t at = 0; at < server->suspended.count; at++) {
		struct http_request *request = server->suspended.items[at];

		if (is_over(request, news + 2 * at))
			mhd.resume_connection(request->connection);
		else
			server->suspended.items[kept++] = request;
	}
	server->suspended.count = kept;
}

/* False if one has failed, and so is over already. */
static bool start_errands(struct http_server *server)
{
	for (size_t at = 0; at < MIN(server->suspended.count, MOST_ERRANDS); at++) {
		struct http_request *request = server->suspended.items[at];

		if (!request->errand.pid &&
		    (request->error = errand_start(work_out, request, &request->errand)))
			return false;
	}
	return true;
}

struct error *http_serve(struct http_server *server, void *context)
{
	struct pollfd news[2 * MOST_CONNECTIONS + 1];

	server->context = context;
	while (mhd.run(server->daemon) == MHD_YES) {
		MHD_UNSIGNED_LONG_LONG patience_ms;
		int timeout_ms = !start_errands(server) ? 0
				 : mhd.get_timeout(server->daemon, &patience_ms) == MHD_YES
					 ? (int)MIN(patience_ms, INT32_MAX)
					 : -1;

		if (poll(news, list_descriptors(server, news), timeout_ms) < 0 && errno != EINTR)
			return error_from_errno("poll");
		resume_those_over(server, news);
	}
	return error_new("the server has failed");
}
