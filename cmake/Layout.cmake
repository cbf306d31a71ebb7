# The build tree has the layout of an installation, and programs find their parts relative to
# themselves. So Sonde runs in place, and an installed tree can be moved.

# Builds TARGET into FOLDER of the tree (bin, lib, lib/sonde or libexec/sonde) and installs it there.
function(sonde_place target folder)
    file(RELATIVE_PATH up "/${folder}" "/lib")
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
        ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}"
        INSTALL_RPATH "$ORIGIN/${up};$ORIGIN/${up}/sonde"
        INSTALL_RPATH_USE_LINK_PATH ON
        # Otherwise CMake pads the path with empty entries, which stand for the current folder.
        BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} DESTINATION "${folder}")
endfunction()

# Copies the files that follow into FOLDER of the tree, and installs them there.
function(sonde_place_files folder)
    set(sort FILES)
    if(folder MATCHES "(^|/)bin$")
        set(sort PROGRAMS)
    endif()
    foreach(file IN LISTS ARGN)
        cmake_path(GET file FILENAME name)
        configure_file("${file}" "${PROJECT_BINARY_DIR}/${folder}/${name}" COPYONLY)
        install(${sort} "${PROJECT_BINARY_DIR}/${folder}/${name}" DESTINATION "${folder}")
    endforeach()
endfunction()
