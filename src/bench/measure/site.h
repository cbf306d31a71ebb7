/* site.h - the machine and the directory: what they are, and whether the plan can run there. */
#pragma once
#include <jansson.h>

#include "bench/measure/team.h"
#include "bench/plan.h"

struct site {
    int hosts;
    bool crowded; /* some host has more ranks than cores for them */
};

/* Collective. */
struct site site_survey(const struct team *world);
/* Collective. Moves into the scratch folder, and checks its space and its direct I/O. */
bool site_enter(const struct team *world, const struct settings *settings, const GArray *plan);
/* The fields of the results that describe the host, the file system and the MPI library. */
json_t *site_describe(const struct site *site, const struct team *world,
                      const struct settings *settings);
