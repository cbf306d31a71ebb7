/* mpe_io.w - logs each MPI-IO function as an MPE state, and each send as a message. The log is
 * named after the program.
 *
 *     sonde wrapgen -g -f -o mpe_io.c mpe_io.w
 *     mpecc -log -o app app.c mpe_io.c
 */
#include <errno.h>
#include <limits.h>
#include <mpe.h>

{{def mpe_io_functions MPI_File_* !*_c2f !*_f2c !*_toint !*_fromint}}

static struct mpe_io_state {
    const char *name, *colour;
    int start, end;
} mpe_io_states[] = {
{{foreachfn name {{mpe_io_functions}}}}
    {"{{name}}", "{{if matches *read*}}green{{elif matches *write*}}blue{{else}}orange{{endif}}", 0, 0},
{{endforeachfn}}
};

/* It stays 0 in a program that uses sessions in place of MPI_Init. */
static int mpe_io_logging;

static void mpe_io_start(void)
{
    int rank;

    MPE_Init_log();
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof mpe_io_states / sizeof *mpe_io_states; i++) {
        struct mpe_io_state *state = &mpe_io_states[i];

        MPE_Log_get_state_eventIDs(&state->start, &state->end);
        if (rank == 0)
            MPE_Describe_state(state->start, state->end, state->name, state->colour);
    }
    mpe_io_logging = 1;
}

/* MPI_UNDEFINED for a process outside this job. */
static int mpe_io_world_rank(MPI_Comm comm, int rank)
{
    MPI_Group peers, world;
    int is_inter, world_rank;

    if (comm == MPI_COMM_WORLD)
        return rank;
    PMPI_Comm_test_inter(comm, &is_inter);
    if (is_inter)
        PMPI_Comm_remote_group(comm, &peers);
    else
        PMPI_Comm_group(comm, &peers);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(peers, 1, &rank, world, &world_rank);
    PMPI_Group_free(&peers);
    PMPI_Group_free(&world);
    return world_rank;
}

static void mpe_io_log_send(MPI_Comm comm, int dest, int tag, MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (!mpe_io_logging || dest == MPI_PROC_NULL)
        return;
    dest = mpe_io_world_rank(comm, dest);
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    size *= count;
    if (dest != MPI_UNDEFINED)
        MPE_Log_send(dest, tag, size < INT_MAX ? (int)size : INT_MAX);
}

{{fn name MPI_Init MPI_Init_thread}}
    {{callfn}}
    if ({{ret_val}} == MPI_SUCCESS)
        mpe_io_start();
{{endfn}}

{{fn name MPI_Finalize}}
    if (mpe_io_logging)
        MPE_Finish_log(program_invocation_short_name);
    mpe_io_logging = 0;
    {{callfn}}
{{endfn}}

{{fn name {{mpe_io_functions}}}}
    if (mpe_io_logging)
        MPE_Log_event(mpe_io_states[{{loop_index}}].start, 0, NULL);
    {{callfn}}
    if (mpe_io_logging)
        MPE_Log_event(mpe_io_states[{{loop_index}}].end, 0, NULL);
{{endfn}}

/* All of these begin with buffer, count, datatype, destination and tag. The send is logged first,
 * so that it comes before its receive. */
{{fn name MPI_Send* MPI_[BIRS]send* MPI_I[brs]send* !*_init*}}
    mpe_io_log_send({{comm}}, {{3}}, {{4}}, {{1}}, {{2}});
    {{callfn}}
{{endfn}}
