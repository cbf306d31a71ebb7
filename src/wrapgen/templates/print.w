/* print.w - prints each MPI call on standard error: its integer arguments as it starts, and its
 * result as it ends. The rank is -1 before MPI_Init.
 *
 *     sonde wrapgen -g -f -o print.c print.w
 *     mpicc -o app app.c print.c
 */
static int print_rank = -1;

{{fnall name}}
    {{def numbers {{args_of_type {{list int MPI_Aint MPI_Count MPI_Offset}}}}}}
    fprintf(stderr, "[%d] {{name}}({{sub {{numbers}} $ =%lld}})\n",
            {{list print_rank {{sub {{numbers}} ^ "(long long)"}}}});
    {{callfn}}
    {{if equal {{ret_type}} double}}
    fprintf(stderr, "[%d] {{name}} returned %f\n", print_rank, {{ret_val}});
    {{else}}
    fprintf(stderr, "[%d] {{name}} returned %lld\n", print_rank, (long long){{ret_val}});
    {{endif}}
{{endfnall}}

/* This layer nests inside the one above. */
{{fn name MPI_Init MPI_Init_thread}}
    {{callfn}}
    if ({{ret_val}} == MPI_SUCCESS)
        PMPI_Comm_rank(MPI_COMM_WORLD, &print_rank);
{{endfn}}
