# No probe itself, but what several have in common.
halter_sources(sources .)
add_library(probe_shared STATIC ${sources})
target_link_libraries(probe_shared PRIVATE agent_layer common_layer)
target_compile_options(probe_shared PRIVATE -g0)
