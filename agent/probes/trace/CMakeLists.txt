# The tracer, as a probe and as an archive. Only abi/abi.c and the list of functions need an MPI's
# header, and neither links an MPI.
set(mpis "")
foreach(pair openmpi:ompi-c mpich:mpich)
    string(REPLACE ":" ";" pair ${pair})
    list(GET pair 0 mpi)
    list(GET pair 1 package)
    pkg_check_modules(${mpi} ${package})
    if(${mpi}_FOUND)
        list(APPEND mpis ${mpi})
    else()
        message(STATUS "Programs for ${mpi} will not be traced: that takes lib${mpi}-dev")
    endif()
endforeach()
if(NOT mpis)
    return()
endif()

foreach(mpi ${mpis})
    add_library(tracer_${mpi} OBJECT abi/abi.c)
    target_compile_definitions(tracer_${mpi} PRIVATE ABI=abi_${mpi})
    target_include_directories(tracer_${mpi} SYSTEM PRIVATE ${${mpi}_INCLUDE_DIRS})
    target_link_libraries(tracer_${mpi} PRIVATE agent_layer)
    list(APPEND objects $<TARGET_OBJECTS:tracer_${mpi}>)

    list(TRANSFORM ${mpi}_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
    add_custom_command(OUTPUT ${mpi}.i
        COMMAND ${CMAKE_C_COMPILER} -E -P ${includes} -include mpi.h -x c /dev/null -o ${mpi}.i)
    list(APPEND headers ${mpi}.i)
endforeach()
add_custom_command(OUTPUT wrappers.c
    COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -P ${CMAKE_CURRENT_SOURCE_DIR}/wrappers.cmake
    DEPENDS wrappers.cmake ${headers} VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/wrappers.c PROPERTIES
                            COMPILE_OPTIONS "-O1;-fno-lto")

# For hints.h.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
    set(compiling -flto)
    set(linking -O2 -g0 -flto -flto-partition=one)
    set(archiving ${linking} -flinker-output=nolto-rel)
endif()

halter_sources(sources . archive.c)
set(borrowed common/buffer.c common/error.c common/file.c common/index.c common/quantity.c
             proto/model/trace_layout.c agent/probes/shared/image.c
             agent/probes/shared/original.c agent/probes/shared/unwind.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(tracer OBJECT ${sources} ${borrowed} wrappers.c)
add_library(tracer_archive OBJECT archive.c)
foreach(target tracer tracer_archive)
    target_link_libraries(${target} PRIVATE agent_layer common_layer proto_layer)
    # Without lines, gdb's `step` passes over it.
    target_compile_options(${target} PRIVATE -g0 -ftls-model=initial-exec)
endforeach()
target_compile_options(tracer PRIVATE ${compiling})
list(APPEND objects $<TARGET_OBJECTS:tracer>)

halter_probe(trace ${objects})
target_link_options(halter-probe-trace PRIVATE ${linking})

# The archive holds one object, in which only MPI's names are left to clash with a program's.
add_custom_command(OUTPUT halter-trace.o
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${archiving} ${objects}
            $<TARGET_OBJECTS:tracer_archive> -o halter-trace.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden halter-trace.o
    DEPENDS halter-probe-trace tracer_archive $<TARGET_OBJECTS:tracer_archive> COMMAND_EXPAND_LISTS)
add_library(halter-trace STATIC ${CMAKE_CURRENT_BINARY_DIR}/halter-trace.o)
set_target_properties(halter-trace PROPERTIES
    LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS halter-trace ARCHIVE DESTINATION lib)
install(FILES include/halter_trace.h include/halter_trace.f90 DESTINATION include)
