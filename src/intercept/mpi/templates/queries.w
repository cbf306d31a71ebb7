/* Pure local queries and handle conversions. The front does not export them, so they cost nothing. */
{{def queries
    *_c2f *_f2c *_toint *_fromint MPI_Status_* MPI_Test_cancelled MPI_Abi_* MPI_Aint_* MPI_Address
    MPI_Wtime MPI_Wtick MPI_Initialized MPI_Finalized MPI_Query_thread MPI_Is_thread_main
    MPI_Get_version MPI_Get_library_version MPI_Get_processor_name MPI_Get_hw_resource_info
    MPI_Get_count* MPI_Get_elements* MPI_Get_address MPI_Error_* MPI_Errhandler_get MPI_Attr_get
    MPI_Comm_rank MPI_Comm_size MPI_Comm_group MPI_Comm_remote_* MPI_Comm_test_inter
    MPI_Comm_compare MPI_Comm_get_* MPI_Group_rank MPI_Group_size MPI_Group_compare
    MPI_Group_translate_ranks MPI_Topo_test MPI_Dims_create MPI_Cartdim_get MPI_Cart_get
    MPI_Cart_coords MPI_Cart_rank MPI_Cart_shift MPI_Cart_map MPI_Graphdims_get MPI_Graph_get
    MPI_Graph_map MPI_Graph_neighbors* MPI_Dist_graph_neighbors* MPI_Type_size* MPI_Type_get_*
    MPI_Type_extent MPI_Type_lb MPI_Type_ub MPI_Type_match_size MPI_Pack_size*
    MPI_Pack_external_size* MPI_Op_commutative MPI_Info_get* MPI_Win_get_* MPI_Win_shared_query*
    MPI_Session_get_* MPI_T_*_get_* MPI_T_category_changed MPIX_*uery_*support
    MPIX_Async_get_state MPIX_Request_is_complete}}
{{def recorded MPI_* MPIX_* {{sub {{queries}} ^ !}}}}
