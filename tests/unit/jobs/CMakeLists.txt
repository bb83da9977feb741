foreach(name grammar lines roster shell)
    halter_unit_test(test_${name} cli)
endforeach()
halter_unit_test(test_cgroup agent_cgroup)
halter_unit_test(test_gauge keeper_shared)
halter_unit_test(test_needs model)

halter_unit_test(test_allowance keeper_shared)
target_sources(test_allowance PRIVATE
    ${PROJECT_SOURCE_DIR}/agent/keeper/allowance.c ${PROJECT_SOURCE_DIR}/agent/keeper/outcome.c)
