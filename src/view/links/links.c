#include "view/links/parts.h"

void links_build(struct archive *archive, const struct run *run)
{
    struct observer observers[] = {traffic_begin(archive, run), accesses_begin(archive, run)};

    pass_run(run, observers, G_N_ELEMENTS(observers));
    traffic_finish(observers[0]);
    accesses_finish(observers[1]);
}
