/* MPI-IO. */

{{fn f MPI_File_open}}
    CALL({{f}}, TRAIT_COLLECTIVE | TRAIT_ALL_WAIT, );
    struct file opened;
    open_begin(&call, &opened, {{0}}, {{1}}, {{2}}, {{3}});
    {{callfn}}
    open_end(&call, returnVal, &opened, {{1}}, {{4}});
{{endfn}}

{{fn f MPI_File_close}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    close_begin(&call, {{0}});
    {{callfn}}
    close_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_delete}}
    CALL({{f}}, 0, );
    delete_begin(&call, {{args}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_*read* MPI_File_*write* !*_end}}
    CALL({{f}}, {{if matches *_shared* *_ordered*}}TRAIT_SHARED_POINTER | {{endif}}
                {{if matches *_begin*}}TRAIT_NONBLOCKING | {{endif}}
                {{if matches *_all* *_ordered*}}TRAIT_COLLECTIVE{{else}}0{{endif}},
         {{args_of_type MPI_Request*}});
    {{apply_to_type MPI_Status* KEEP_STATUS}}
    access_begin(&call, {{if matches *read*}}OP_READ{{else}}OP_WRITE{{endif}}, {{0}},
                 {{if matches *_at*}}&{{1}}, {{3}}, {{4}}{{else}}NULL, {{2}}, {{3}}{{endif}});
    {{callfn}}
    access_end(&call, returnVal, {{if matches *_at* *_shared* *_ordered*}}false{{else}}true{{endif}});
{{endfn}}

{{fn f MPI_File_*_end}}
    CALL({{f}}, 0, );
    KEEP_STATUS({{2}});
    split_finish_begin(&call, {{0}});
    {{callfn}}
    split_finish_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_seek MPI_File_seek_shared}}
    CALL({{f}}, {{if matches *_shared}}TRAIT_COLLECTIVE | TRAIT_SHARED_POINTER{{else}}0{{endif}}, );
    seek_begin(&call, {{args}});
    {{callfn}}
    seek_end(&call, returnVal, {{1}}, {{2}});
{{endfn}}

{{fn f MPI_File_set_view}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    struct view view = view_describe({{1}}, {{2}}, {{3}}, {{4}});
    set_view_begin(&call, {{0}}, &view, {{5}});
    {{callfn}}
    set_view_end(&call, returnVal, &view);
{{endfn}}

{{fn f MPI_File_set_info}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    set_info_begin(&call, {{args}});
    {{callfn}}
    set_info_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_set_size MPI_File_preallocate}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    resize_begin(&call, {{args}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_get_size}}
    CALL({{f}}, 0, );
    get_size_begin(&call, {{0}});
    {{callfn}}
    call_end_with(&call, returnVal, returnVal == MPI_SUCCESS ? *{{1}} : 0);
{{endfn}}

{{fn f MPI_File_get_position*}}
    CALL({{f}}, {{if matches *_shared}}TRAIT_SHARED_POINTER{{else}}0{{endif}}, );
    get_position_begin(&call, {{0}});
    {{callfn}}
    call_end_with(&call, returnVal, returnVal == MPI_SUCCESS ? *{{1}} : -1);
{{endfn}}

{{fn f MPI_File_sync}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    sync_begin(&call, {{0}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}

{{fn f MPI_File_set_atomicity}}
    CALL({{f}}, TRAIT_COLLECTIVE, );
    set_atomicity_begin(&call, {{args}});
    {{callfn}}
    call_end(&call, returnVal);
{{endfn}}
