add_subdirectory(reports)

halter_schema(keeper_schema examiner guide keeper)
target_link_libraries(keeper_schema PUBLIC wire_schema)

# What keepers share with the agent, the examiner, and with tests.
set(shared frame.c maps.c procfs.c tree.c output/gauge.c watch/registers.c)
add_library(keeper_shared STATIC ${shared})
target_link_libraries(keeper_shared PUBLIC agent_layer keeper_schema model)

halter_sources(sources . ${shared})
foreach(folder calls custody launch output sampler watch)
    halter_sources(more ${folder} ${shared})
    list(APPEND sources ${more})
endforeach()
halter_libexec(halter-keeper ${sources})
target_link_libraries(halter-keeper PRIVATE keeper_reports keeper_shared profile_format PkgConfig::elf)
