#include "view/serve/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTIONS_MAX = 64, IDLE_SECONDS = 30 };

struct server {
    struct MHD_Daemon *daemon;
};

bool server_is_built(GError **error)
{
    (void)error;
    return true;
}

static enum MHD_Result keep_parameter(void *table, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    g_hash_table_insert(table, (void *)name, (void *)value);
    return MHD_YES;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, reply.type},
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "DENY"},
    };
    size_t size = reply.body->len;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(
        size, g_string_free(reply.body, false), g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result handle(void *api, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **context)
{
    (void)version, (void)upload;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 || *upload_size)
        return send_reply(connection, (struct reply){MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain",
                                                     g_string_new("Only GET is served.")});
    /* A reply to the first call, which comes with the headers, would close the connection. */
    if (!*context) {
        *context = api;
        return MHD_YES;
    }
    g_autoptr(GHashTable) parameters = g_hash_table_new(g_str_hash, g_str_equal);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, keep_parameter, parameters);
    return send_reply(connection, api_answer(api, path, parameters));
}

struct server *server_start(const struct api *api, int *port, GError **error)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct server server = {MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, (uint16_t)*port, NULL, NULL,
        handle, (void *)api, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_LIMIT,
        CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END)};

    if (!server.daemon) {
        fail(error, "cannot listen on port %d: %s", *port, g_strerror(errno));
        return NULL;
    }
    *port = MHD_get_daemon_info(server.daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return g_memdup2(&server, sizeof server);
}

void server_stop(struct server *server)
{
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
