# Apart from the rest, for reports.
add_library(cli_text STATIC listing_json.c submit/lines.c text.c)
target_link_libraries(cli_text PUBLIC halter_internal PkgConfig::jansson)

add_library(cli STATIC)
foreach(folder . debug doctor farm grammar group jobs remote run show submit)
    halter_sources(sources ${folder} listing_json.c main.c submit/lines.c text.c)
    target_sources(cli PRIVATE ${sources})
endforeach()
target_link_libraries(cli PUBLIC cli_text debugger pending sources halter_internal allotment PkgConfig::jansson)
# It is embedded with .incbin, which the compiler's list of dependencies misses.
set_source_files_properties(debug/gdb.c PROPERTIES
    OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/debug/start.gdb)

# See editor/editor.h. It is installed as a program, since it is found as those are.
pkg_check_modules(edit IMPORTED_TARGET libedit)
if(edit_FOUND)
    add_library(halter-editor MODULE editor/editor.c)
    target_link_libraries(halter-editor PRIVATE client_layer PkgConfig::edit)
    if(HALTER_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
        # It uses the runtimes that are in `halter`.
        target_link_options(halter-editor PRIVATE -static-libasan -static-libubsan)
    endif()
    set_target_properties(halter-editor PROPERTIES
        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HALTER_LIBEXEC})
    install(PROGRAMS $<TARGET_FILE:halter-editor> DESTINATION ${HALTER_LIBEXEC})
endif()

halter_program(halter bin main.c)
target_link_libraries(halter PRIVATE cli)
