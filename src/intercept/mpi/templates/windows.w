/* One-sided communication. */

{{fn f MPI_Win_create MPI_Win_create_c MPI_Win_create_dynamic MPI_Win_allocate*}}
    CALL({{f}}, TRAIT_COLLECTIVE | TRAIT_ALL_WAIT, );
    struct lineage lineage = window_create_begin(&call, {{arg_of_type MPI_Comm}});
    {{callfn}}
    window_create_end(&call, returnVal, lineage, {{args -1}});
{{endfn}}

{{fn f MPI_Win_free}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    struct communicator *freed = window_free_begin(&call, {{0}});
    {{callfn}}
    window_free_end(&call, returnVal, freed);
{{endfn}}

{{fn f MPI_Put* MPI_Rput* MPI_Accumulate* MPI_Raccumulate* MPI_Get MPI_Get_c MPI_Rget MPI_Rget_c}}
    CALL({{f}}, 0, {{args_of_type MPI_Request*}});
    {{if matches *[Gg]et*}}get_begin{{else}}put_begin{{endif}}(
        &call, bytes_of({{1}}, {{2}}), {{3}}, {{arg_of_type MPI_Win}});
    {{callfn}}
    send_end(&call, returnVal);
{{endfn}}

{{fn f MPI_Get_accumulate* MPI_Rget_accumulate* MPI_Fetch_and_op MPI_Compare_and_swap}}
    CALL({{f}}, 0, {{args_of_type MPI_Request*}});
    get_begin(&call, {{if matches *accumulate*}}bytes_of({{8}}, {{9}}), {{6}}
              {{elif matches MPI_Fetch*}}bytes_of(1, {{2}}), {{3}}
              {{else}}bytes_of(1, {{3}}), {{4}}{{endif}}, {{arg_of_type MPI_Win}});
    {{callfn}}
    send_end(&call, returnVal);
{{endfn}}

{{fn f MPI_Win_fence}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    fence_begin(&call, {{1}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_Win_lock MPI_Win_unlock MPI_Win_flush MPI_Win_flush_local}}
    CALL({{f}}, 0, );
    target_sync_begin(&call, {{if matches *_lock}}{{1}}{{else}}{{0}}{{endif}}, {{args -1}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_Win_*_all MPI_Win_sync MPI_Win_post MPI_Win_start MPI_Win_complete MPI_Win_wait}}
    CALL({{f}}, 0, );
    window_sync_begin(&call, {{args -1}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_Win_test}}
    CALL({{f}}, TRAIT_POLL, );
    window_test_begin(&call, {{0}});
    {{callfn}}
    poll_end(&call, returnVal, {{1}});
{{endfn}}
