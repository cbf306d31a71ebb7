/* server.h - serves an API on the loopback interface, on threads of its own. */
#pragma once
#include "view/serve/api.h"

/* False, with an error that says what is missing, if Sonde was built without HTTP. */
bool server_is_built(GError **error);

/* A `port` of 0 is replaced by a free one. */
struct server *server_start(const struct api *api, int *port, GError **error);
void server_stop(struct server *server);
