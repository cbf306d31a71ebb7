/* launcher.c - what the launcher above us says of the job. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "format/launch.h"

enum { ANCESTORS_MAX = 16 };

long launcher_rank(void)
{
    for (const char *const *name = launcher_rank_variables; *name; name++)
        if (run_variable(*name))
            return strtol(run_variable(*name), NULL, 10);
    return -1;
}

static FILE *open_process_file(long pid, const char *name)
{
    char *path = run_format("/proc/%ld/%s", pid, name);
    FILE *file = fopen(path, "re");

    free(path);
    return file;
}

static long parent_of(long pid)
{
    FILE *file = open_process_file(pid, "status");
    char line[256];
    long parent = 0;

    while (file && !parent && fgets(line, sizeof line, file))
        if (!strncmp(line, "PPid:", 5))
            parent = strtol(line + 5, NULL, 10);
    if (file)
        fclose(file);
    return parent;
}

static char *control_port_of(long pid)
{
    FILE *file = open_process_file(pid, "cmdline");
    char *word = NULL, *port = NULL;
    size_t capacity = 0;

    if (!file)
        return NULL;
    bool is_proxy = getdelim(&word, &capacity, '\0', file) > 0 && strstr(word, "hydra_pmi_proxy");
    while (is_proxy && !port && getdelim(&word, &capacity, '\0', file) > 0)
        if (!strcmp(word, "--control-port") && getdelim(&word, &capacity, '\0', file) > 0)
            port = strdup(word);
    free(word);
    fclose(file);
    return port;
}

/* Hydra gives its ranks no job id, but all its proxies call the same port. */
static char *hydra_key(void)
{
    long pid = getppid();

    for (int step = 0; step < ANCESTORS_MAX && pid > 0; step++, pid = parent_of(pid)) {
        char *port = control_port_of(pid);

        if (port)
            return port;
    }
    return NULL;
}

char *launcher_key(void)
{
    const char *job = run_variable("SLURM_JOB_ID"), *step = run_variable("SLURM_STEP_ID");

    if (launcher_rank() < 0)
        return NULL;
    if (run_variable("PMIX_NAMESPACE"))
        return strdup(run_variable("PMIX_NAMESPACE"));
    char *port = run_variable("PMI_RANK") ? hydra_key() : NULL;
    if (port)
        return port;
    if (job && step)
        return run_format("%s.%s", job, step);
    if (run_variable("PALS_APID"))
        return strdup(run_variable("PALS_APID"));
    /* An unknown launcher's runs are still told apart, by their ranks' starts. A batch script has a
     * rank too, but is no job. */
    return job && !run_variable("PMI_RANK") ? NULL : strdup("job");
}
