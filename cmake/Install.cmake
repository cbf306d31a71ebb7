# What an installation holds besides the programs and libraries, and the packages made of it.

include(CMakePackageConfigHelpers)
set(made "${PROJECT_BINARY_DIR}/packaging")
configure_file(packaging/sonde.pc.in "${made}/sonde.pc" @ONLY)
write_basic_package_version_file("${made}/sonde-config-version.cmake" COMPATIBILITY SameMajorVersion)
sonde_place_files(lib/pkgconfig "${made}/sonde.pc")
sonde_place_files(lib/cmake/sonde packaging/sonde-config.cmake "${made}/sonde-config-version.cmake")

configure_file(packaging/completion.bash "${made}/sonde" COPYONLY)
sonde_place_files(share/bash-completion/completions "${made}/sonde")

# The manual's options come from each command's --help, where the program can be run.
set(manual "${PROJECT_BINARY_DIR}/share/man/man1/sonde.1")
set(program "")
if(TARGET sonde-commands AND NOT CMAKE_CROSSCOMPILING)
    set(program "$<TARGET_FILE:sonde>")
endif()
add_custom_command(OUTPUT "${manual}" VERBATIM
    COMMAND bash packaging/write-manual.sh "${manual}" ${PROJECT_VERSION} ${program}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS packaging/write-manual.sh packaging/sonde.1.in sonde $<TARGET_NAME_IF_EXISTS:sonde-commands>)
add_custom_target(manual ALL DEPENDS "${manual}")
install(FILES "${manual}" DESTINATION share/man/man1)

install(FILES README.md DESTINATION share/doc/sonde OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/sonde)
install(PROGRAMS packaging/slurm-task-prolog.sh DESTINATION share/sonde)
install(DIRECTORY docs examples DESTINATION share/doc/sonde
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "sonde-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The Sonde project" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION
    "Sonde shows where a job's time goes, from the HDF5 call through MPI-IO down
to the system call, and says what to change. It needs no rebuild of the
program, and its trace survives a kill.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpi-default-dev, python3, bash-completion")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
