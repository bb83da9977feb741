add_subdirectory(bridge)
add_subdirectory(keeper)
add_subdirectory(examiner)
add_subdirectory(lender)
add_subdirectory(marshal)
add_subdirectory(probes)
add_subdirectory(symbolizer)

add_library(agent_children STATIC children.c)
target_link_libraries(agent_children PUBLIC keeper_shared PkgConfig::uv)

add_subdirectory(debug)
add_subdirectory(mpi)

# Pure, so that the simulator can link it alone.
add_library(agent_ledger STATIC ledger.c)
target_link_libraries(agent_ledger PUBLIC agent_layer model)

add_library(agent_cgroup STATIC machine/cgroup.c)
target_link_libraries(agent_cgroup PUBLIC agent_layer common)

halter_sources(sources . children.c ledger.c)
foreach(folder calls diagnosis files halting machine shim start tracing)
    halter_sources(more ${folder} machine/cgroup.c)
    list(APPEND sources ${more})
endforeach()
halter_libexec(halter-agent ${sources})
target_link_libraries(halter-agent PRIVATE files_intake agent_cgroup agent_debug agent_ledger agent_mpi
                      marshal_schema profile_format symbolizer_schema)
