/* Every other function is recorded with the object that it works on. */

{{fnrest f {{queries}}}}
    CALL({{f}}, 0, );
    {{if has_type MPI_File}}file_call_begin(&call, {{arg_of_type MPI_File}});
    {{elif has_type MPI_Win}}window_call_begin(&call, {{arg_of_type MPI_Win}});
    {{elif has_type MPI_Comm}}comm_call_begin(&call, {{arg_of_type MPI_Comm}});
    {{else}}call_begin(&call);{{endif}}
    {{callfn}}
    call_end(&call, {{if equal {{ret_type}} int}}returnVal{{else}}MPI_SUCCESS{{endif}});
{{endfnrest}}

/* The tool interface and extensions, whose handles need not be valid ones. */
{{fn f MPI_T_* MPIX_* !MPIX_Comm_shrink {{sub {{queries}} ^ !}}}}
    CALL({{f}}, 0, );
    call_begin(&call);
    {{callfn}}
    {{if matches MPI_T_*}}tool_call_end{{else}}call_end{{endif}}(
        &call, {{if equal {{ret_type}} int}}returnVal{{else}}MPI_SUCCESS{{endif}});
{{endfn}}

const struct wrapped wrapped_functions[] = {
{{foreachfn f {{recorded}}}}
    {"{{f}}", (void *)wrap_{{f}}, &real_{{f}}},
{{endforeachfn}}
    {NULL, NULL, NULL},
};
