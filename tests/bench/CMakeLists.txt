# What main.py needs besides Halter itself.
add_executable(round_trip round_trip.c direct.c)
target_link_libraries(round_trip PRIVATE halter_internal)

add_executable(halter_echo halter_echo.c)
target_link_libraries(halter_echo PRIVATE Halter::halter)

add_executable(simulated_agents simulated_agents.c)
target_link_libraries(simulated_agents PRIVATE net)

add_executable(allocating allocating.c)

add_library(slow_sync MODULE slow_sync.c)
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# It is meant to crash, so no sanitizer may step in first.
add_executable(troubled troubled.c)
target_compile_options(troubled PRIVATE -g -fno-sanitize=all)
target_link_options(troubled PRIVATE -fno-sanitize=all)
add_executable(empty_calls empty_calls.c)
target_link_libraries(empty_calls PRIVATE Halter::halter common)

pkg_check_modules(gearman QUIET IMPORTED_TARGET gearmand)
if(gearman_FOUND)
    add_executable(gearman_peer gearman_peer.c direct.c)
    target_link_libraries(gearman_peer PRIVATE PkgConfig::gearman common)
endif()

# It has symbols and no sanitizer, so it is watched.
add_executable(shortest shortest.c)
target_compile_options(shortest PRIVATE -fno-sanitize=all)
target_link_options(shortest PRIVATE -fno-sanitize=all)

# These are built with mpicc where they are run. Here they get the warnings, and clang-tidy.
pkg_check_modules(mpich QUIET mpich)
if(mpich_FOUND)
    add_library(mpi_programs OBJECT ping_pong.c soliloquy.c ${PROJECT_SOURCE_DIR}/examples/mpi/heat.c
                ${PROJECT_SOURCE_DIR}/examples/mpi/wrapper/broadcast.c
                ${PROJECT_SOURCE_DIR}/examples/mpi/wrapper/stopwatch.c)
    target_include_directories(mpi_programs SYSTEM PRIVATE ${mpich_INCLUDE_DIRS})
endif()

add_executable(make_trace make_trace.c)
target_link_libraries(make_trace PRIVATE model common)
