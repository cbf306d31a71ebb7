/* preload.c - puts the recorder first in LD_PRELOAD, once. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "util/tree.h"

#define LIBRARY "libsonde-trace.so"
#define PRELOAD_SEPARATORS " :"

static void preload(const char *library)
{
    const char *before = getenv("LD_PRELOAD");
    char *others = run_format("%s", before ? before : ""), *rest = others;
    char *list = run_format("%s", library);

    for (char *other; (other = strtok_r(rest, PRELOAD_SEPARATORS, &rest));) {
        if (!strcmp(basename(other), LIBRARY))
            continue;
        /* A sanitizer's runtime ends the program unless it comes first. */
        bool leads = !strncmp(basename(other), "libasan", 7) || strstr(other, "libclang_rt.asan");
        char *longer = leads ? run_format("%s:%s", other, list) : run_format("%s:%s", list, other);
        free(list);
        list = longer;
    }
    run_set("LD_PRELOAD", list);
#ifdef SONDE_SANITIZER_RUNTIME
    run_set("LD_PRELOAD", run_format("%s:%s", getenv("LD_PRELOAD"), SONDE_SANITIZER_RUNTIME));
#endif
    free(others);
}

/* LD_PRELOAD cannot hold a space, but the search path can. */
static void preload_by_search(char *path)
{
    const char *before = run_variable("LD_LIBRARY_PATH");

    *strrchr(path, '/') = '\0';
    run_set("LD_LIBRARY_PATH", run_format("%s%s%s", before ? before : "", before ? ":" : "", path));
    preload(LIBRARY);
}

/* A program that was built with AddressSanitizer refuses to start behind any preloaded library. */
static void allow_for_sanitizer(void)
{
    const char *before = run_variable("ASAN_OPTIONS");

    if (!before || !strstr(before, "verify_asan_link_order"))
        run_set("ASAN_OPTIONS", run_format("verify_asan_link_order=0:%s", before ? before : ""));
}

bool preload_recorder(void)
{
    char *path = tree_path("lib/" LIBRARY);
    bool usable = false;

    if (!path || access(path, R_OK) != 0) {
        run_warn_once("cannot load %s: %s; the program runs untraced", path ? path : LIBRARY,
                      strerror(errno));
    } else if (strpbrk(path, ":;")) {
        run_warn_once("cannot preload %s, which has a colon or semicolon in its path; the program "
                      "runs untraced",
                      path);
    } else {
        strchr(path, ' ') ? preload_by_search(path) : preload(path);
        allow_for_sanitizer();
        usable = true;
    }
    free(path);
    return usable;
}
