/* log.c - opening, pausing and finishing the log. None of it communicates, so no rank can hang. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "mpe/api.h"
#include "mpe/describe.h"
#include "mpe/event.h"
#include "mpe/output.h"
#include "mpe/ranks.h"

enum phase { UNOPENED, OPEN, FINISHED };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum phase phase;
static bool logs_mpi; /* the program was linked with -llmpe */

static int note_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    sonde_rec_flag(PROCESS_FINALIZED);
    return MPI_SUCCESS;
}

/* What the interception of MPI_Init and MPI_Finalize would have recorded. */
static void record_world(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, size, length, key;

    if (!ranks_available())
        return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, "\t")] = strchr(version, '\t') ? ' ' : '\0';
    sonde_rec_define(DEF_WORLD, REC_VALUES(rank, size), 2, version, strcspn(version, "\n"));
    output_set_rank(rank);
    /* MPI_Finalize deletes the attributes of MPI_COMM_SELF. */
    if (PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_finalize, &key, NULL) == MPI_SUCCESS)
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void start_mpi_if_down(void)
{
    int initialized;

    PMPI_Initialized(&initialized);
    if (!initialized) {
        sonde_rec_warn("MPE_Init_log was called before MPI_Init, so it starts MPI", NULL);
        MPI_Init(NULL, NULL);
    }
}

int MPE_Init_log(void)
{
    start_mpi_if_down();
    pthread_mutex_lock(&lock);
    if (output_start(ALL_LAYERS & ~LAYER_BIT(LAYER_USER))) {
        sonde_rec_suspend();
        record_world();
        sonde_rec_resume();
    }
    describe_flush();
    phase = OPEN;
    pthread_mutex_unlock(&lock);
    return MPE_Start_log();
}

/* The front library does not replace MPI_Initialized, so that one leads to the MPI library. */
static bool front_precedes_mpi(void)
{
    Dl_info barrier, library;

    return !dladdr(dlsym(RTLD_DEFAULT, "PMPI_Barrier"), &barrier) ||
           !dladdr(dlsym(RTLD_DEFAULT, "PMPI_Initialized"), &library) ||
           barrier.dli_fbase != library.dli_fbase;
}

void MPE_Init_mpi_core(void)
{
    int saved = errno;

    pthread_mutex_lock(&lock);
    if (!logs_mpi && !front_precedes_mpi()) {
        sonde_rec_warn("MPI calls are not recorded",
                       "link the program with -llmpe before the MPI library, or use sonde run");
    } else if (!logs_mpi) {
        logs_mpi = true;
        output_start(0);
        describe_flush();
        phase = OPEN;
    }
    pthread_mutex_unlock(&lock);
    errno = saved;
}

int MPE_Initialized_logging(void)
{
    return (int)phase;
}

static int set_paused(bool paused)
{
    if (phase == UNOPENED)
        return MPE_LOG_NOT_INITIALIZED;
    if (phase == OPEN)
        event_mute(paused);
    if (phase == OPEN && logs_mpi)
        sonde_rec_pause(paused ? ALL_LAYERS & ~LAYER_BIT(LAYER_USER) : 0);
    return MPE_LOG_OK;
}

int MPE_Start_log(void)
{
    return set_paused(false);
}

int MPE_Stop_log(void)
{
    return set_paused(true);
}

int MPE_Finish_log(const char *filename)
{
    pthread_mutex_lock(&lock);
    if (phase == OPEN) {
        event_mute(true);
        sonde_rec_suspend();
        output_finish(filename);
        sonde_rec_resume();
        phase = FINISHED;
    }
    pthread_mutex_unlock(&lock);
    return MPE_LOG_OK;
}

const char *MPE_Log_merged_logfilename(void)
{
    return phase == FINISHED ? output_path() : "";
}

int MPE_Log_sync_clocks(void)
{
    return MPE_LOG_OK;
}
