# Probes are libraries that the agent preloads into tasks: see ../start/probe.h. They live in other
# people's programs, so they link nothing but the C library, and never a sanitizer's runtime.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "sanitize|^-Og$|^-g1$")
    set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

include_directories(SYSTEM ${dw_INCLUDE_DIRS}) # for the constants in dwarf.h

function(halter_probe name)
    set(target halter-probe-${name})
    add_library(${target} MODULE ${ARGN})
    target_link_libraries(${target} PRIVATE agent_layer common_layer probe_shared)
    target_link_options(${target} PRIVATE -static-libgcc -Wl,-z,now,-z,defs)
    set_target_properties(${target} PROPERTIES
        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HALTER_LIBEXEC})
    install(TARGETS ${target} LIBRARY DESTINATION ${HALTER_LIBEXEC})
endfunction()

# Each C file here is a whole probe, and so is each folder of them.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(entry ${entries})
    halter_sources(sources ${entry})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
        add_subdirectory(${entry})
    elseif(sources)
        halter_probe(${entry} ${sources})
    elseif(entry MATCHES "^(.+)\\.c$")
        halter_probe(${CMAKE_MATCH_1} ${entry})
    endif()
endforeach()

# Without lines, gdb's `step` passes over it as it does over the MPI that it stands in front of.
target_compile_options(halter-probe-mpi PRIVATE -g0)
