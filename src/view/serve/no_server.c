/* no_server.c - stands in for server.c when SONDE_WITH_HTTP is off. */
#include "view/serve/server.h"

bool server_is_built(GError **error)
{
    return fail(error, "this Sonde was built without libmicrohttpd (SONDE_WITH_HTTP=OFF), so it "
                       "cannot serve the page; --html FILE writes it as a file");
}

struct server *server_start(const struct api *api, int *port, GError **error)
{
    (void)api, (void)port;
    server_is_built(error);
    return NULL;
}

void server_stop(struct server *server)
{
    (void)server;
}
