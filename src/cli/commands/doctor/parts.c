/* parts.c - checks that what was built is in place, and names what was left out. */
#include <stdlib.h>
#include <unistd.h>

#include "built.h"
#include "checks.h"
#include "util/tree.h"

#define REINSTALL "install Sonde again; move or copy only its whole tree"

static bool was_built(const char *part)
{
    g_auto(GStrv) parts = g_strsplit(BUILT_PARTS, ";", -1);

    return g_strv_contains((const char *const *)parts, part);
}

static bool is_installed(const char *relative)
{
    g_autofree char *path = tree_path(relative);

    return path && access(path, R_OK) == 0;
}

static bool require(const char *topic, const char *relative)
{
    bool installed = is_installed(relative);

    if (!installed)
        verdict_print(HEALTH_BAD, topic, REINSTALL, "%s is missing or cannot be read", relative);
    return installed;
}

static void check_back_end(const char *abi, const char *libraries)
{
    g_autofree char *library = g_strdup_printf("lib/sonde/libsonde-mpi-%s.so", abi);
    g_autofree char *bench = g_strdup_printf("libexec/sonde/sonde-bench-%s", abi);
    g_autofree char *mpe = g_strdup_printf("lib/sonde/mpe/%s/lib/libmpe.so", abi);

    if (!was_built(abi))
        verdict_print(HEALTH_NOTE, "MPI back end", NULL, "%s: not built (%s)", abi, libraries);
    else if (require("MPI back end", library) && require("benchmark", bench) && require("MPE", mpe))
        verdict_print(HEALTH_GOOD, "MPI back end", NULL, "%s: for %s", abi, libraries);
}

static void check_optional(const char *topic, bool present, const char *use, const char *remedy)
{
    verdict_print(present ? HEALTH_GOOD : HEALTH_NOTE, topic, present ? NULL : remedy, "%s",
                  present ? use : "not in this build");
}

void check_parts(void)
{
    g_autofree char *root = tree_path(".");
    g_autofree char *prefix = g_canonicalize_filename(root ? root : ".", NULL);
    g_autofree char *python =
        g_strdup_printf("import sonde, with PYTHONPATH=%s/share/sonde/python", prefix);

    if (require("installation", "lib/libsonde-trace.so") &&
        require("installation", "lib/libsonde.so") && require("installation", "include/sonde.h"))
        verdict_print(HEALTH_GOOD, "installation", NULL, "Sonde " SONDE_VERSION " in %s", prefix);
    check_back_end("mpich", "MPICH, MVAPICH, Intel MPI and Cray MPICH");
    check_back_end("openmpi", "Open MPI and libraries made from it");
    check_back_end("standard", "the standard ABI of MPI 5");
    check_optional("OTF2", was_built("otf2"), "sonde export --format otf2",
                   "install the OTF2 library and build Sonde again");
    check_optional("SQLite", was_built("sqlite"), "sonde export --format sqlite",
                   "install the SQLite library and build Sonde again");
    check_optional("server", was_built("http"), "sonde view",
                   "use sonde view --html, or build with libmicrohttpd and -DSONDE_WITH_HTTP=ON");
    check_optional("Fortran module", is_installed("include/sonde.mod"), "use sonde, with gfortran",
                   "compile include/sonde.f90 with your Fortran compiler");
    if (require("Python module", "share/sonde/python/sonde.py"))
        verdict_print(HEALTH_GOOD, "Python module", NULL, "%s", python);
}
