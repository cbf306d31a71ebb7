/* trace.w - the library -ltmpe, which prints each MPI call as it starts and ends. */
#include <stdarg.h>

static int trace_rank = -1;

/* A line at a time, so that ranks do not cut into each other's. */
static __attribute__((format(printf, 1, 2))) void trace_print(const char *format, ...)
{
    char line[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (trace_rank < 0)
        printf("%s\n", line);
    else
        printf("[%d] %s\n", trace_rank, line);
    fflush(stdout);
}

{{fnall name MPI_Wtime MPI_Wtick MPI_Initialized MPI_Finalized}}
    {{def numbers {{args_of_type {{list int MPI_Aint MPI_Count MPI_Offset}}}}}}
    {{if has_type {{list int MPI_Aint MPI_Count MPI_Offset}}}}
    trace_print("Starting {{name}} with {{sub {{numbers}} $ " = %lld"}}...",
                {{sub {{numbers}} ^ "(long long)"}});
    {{else}}
    trace_print("Starting {{name}}...");
    {{endif}}
    {{callfn}}
    trace_print("Ending {{name}}");
{{endfnall}}

{{fn name MPI_Init MPI_Init_thread}}
    {{callfn}}
    if ({{ret_val}} == MPI_SUCCESS)
        PMPI_Comm_rank(MPI_COMM_WORLD, &trace_rank);
{{endfn}}
