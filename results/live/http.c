#include "results/live/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"

#define MOST_CONNECTIONS 32u
#define IDLE_SECONDS 10u
#define HTML "text/html; charset=utf-8"

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
                             const void *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; "
                            "style-src 'unsafe-inline'; img-src data:");
    const enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return reply(connection, status, "text/plain", why, strlen(why));
}

/* Takes over the text. */
static enum MHD_Result reply_text(struct MHD_Connection *connection, const char *type, char *text)
{
    const enum MHD_Result result =
        text ? reply(connection, MHD_HTTP_OK, type, text, strlen(text)) : MHD_NO;
    free(text);
    return result;
}

static enum MHD_Result reply_state(const br_live_content *content,
                                   struct MHD_Connection *connection)
{
    json_t *state = content->state(content->user);
    char *text = json_dumps(state, JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(state);
    return reply_text(connection, "application/json", text);
}

/* Otherwise a web site could read the page, by pointing a name of its own at loopback. Any port
 * will do, for the sake of tunnels. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < BR_COUNT(names); i++) {
        const size_t length = strlen(names[i]);
        if (!strncmp(host, names[i], length) && (host[length] == ':' || !host[length]))
            return true;
    }
    return false;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    const br_live_content *content = context;
    (void)version, (void)upload, (void)upload_size, (void)request;
    if (!names_loopback(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open this page as 127.0.0.1 or localhost.\n");
    if (strcmp(method, "GET") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This page is read-only.\n");
    if (!strcmp(url, "/"))
        return reply(connection, MHD_HTTP_OK, HTML, content->html, content->html_size);
    if (!strcmp(url, "/state.json"))
        return reply_state(content, connection);
    if (!strcmp(url, "/report.html") && content->report)
        return reply_text(connection, HTML, content->report(content->user));
    return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page; try / or /state.json.\n");
}

br_status br_live_server_start(br_live_server *self, br_live_content content, size_t port,
                               br_error *err)
{
    self->content = content;
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    self->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, (uint16_t)port, NULL, NULL,
                                    answer, &self->content, MHD_OPTION_SOCK_ADDR, &address,
                                    MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                                    MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!self->daemon)
        return br_fail(err, BR_INPUT, "cannot serve the live page on port %zu: %s", port,
                       strerror(errno));
    return BR_OK;
}

void br_live_server_stop(br_live_server *self)
{
    if (self->daemon)
        MHD_stop_daemon(self->daemon);
    self->daemon = NULL;
}

size_t br_live_server_port(const br_live_server *self)
{
    return MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}
