option(HALTER_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# A cmocka program from NAME.c in the current folder, linked with the libraries that follow. The
# test is named FOLDER/NAME, so that a filter can pick either.
function(halter_unit_test name)
    add_executable(${name} ${name}.c)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit/include)
    target_link_libraries(${name} PRIVATE PkgConfig::cmocka ${ARGN})
    get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    add_test(NAME ${area}/${name} COMMAND ${name})
    set_tests_properties(${area}/${name} PROPERTIES TIMEOUT 300)
endfunction()

add_test(NAME build/symbols
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh ${PROJECT_BINARY_DIR})

add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(fuzz)
add_subdirectory(bench)
