cmake_minimum_required(VERSION 3.20)
project(sonde VERSION 0.1.0 DESCRIPTION "A tracer and profiler for MPI programs and their I/O"
        LANGUAGES C ASM)

option(SONDE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${SONDE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}")
include_directories(src include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

include(cmake/Layout.cmake)
include(cmake/FindMpiAbis.cmake)
include(cmake/Wrapgen.cmake)

# Every folder of the architecture builds itself; see docs/architecture.md.
file(GLOB parts CONFIGURE_DEPENDS
     src/*/CMakeLists.txt examples/CMakeLists.txt benchmarks/*/CMakeLists.txt tests/*/CMakeLists.txt)
foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
