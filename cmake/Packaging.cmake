# What is installed besides the programs, and the Debian package. No installed file depends on the
# prefix, so an installation can be put anywhere and moved afterwards. That is also why the library
# is always in lib/: it finds the daemons by their path from there.

install(TARGETS halter_shared EXPORT Halter LIBRARY DESTINATION lib)
if(HALTER_INSTALL_STATIC)
    install(TARGETS halter_static EXPORT Halter ARCHIVE DESTINATION lib)
    get_target_property(static_dependencies halter_static INTERFACE_LINK_LIBRARIES)
    list(JOIN static_dependencies " " static_dependencies)
endif()
install(FILES client/include/halter.h DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/halter RENAME copyright)
install(DIRECTORY systemd/ DESTINATION share/systemd/user)
install(DIRECTORY docs/ DESTINATION share/doc/halter/docs FILES_MATCHING PATTERN *.md PATTERN *.png)
# The pages of docs/ link to these, and have their readers compile the examples.
install(FILES README.md CHANGELOG.md DESTINATION share/doc/halter)
install(DIRECTORY examples DESTINATION share/doc/halter PATTERN CMakeLists.txt EXCLUDE
        PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                 WORLD_READ WORLD_EXECUTE)
install(FILES client/completion/halter.bash DESTINATION share/bash-completion/completions
        RENAME halter COMPONENT manual)
# Under /usr, Debian's zsh looks only in the second.
foreach(folder site-functions vendor-completions)
    install(FILES client/completion/halter.zsh DESTINATION share/zsh/${folder} RENAME _halter
            COMPONENT manual)
endforeach()

configure_file(cmake/halter.pc.in halter.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/halter.pc DESTINATION lib/pkgconfig)

# find_package(Halter) and find_package(halter) both look for names in lower case.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(halter-config-version.cmake COMPATIBILITY SameMajorVersion)
file(WRITE ${PROJECT_BINARY_DIR}/package/halter-config.cmake
     "include(\"\${CMAKE_CURRENT_LIST_DIR}/halter-targets.cmake\")\n")
install(EXPORT Halter NAMESPACE Halter:: FILE halter-targets.cmake DESTINATION lib/cmake/halter)
install(FILES ${PROJECT_BINARY_DIR}/package/halter-config.cmake
              ${PROJECT_BINARY_DIR}/halter-config-version.cmake
        DESTINATION lib/cmake/halter)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME halter)
set(CPACK_PACKAGE_CONTACT "The Halter authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs commands on one machine or many, keeps their output and status, and\n\
attaches gdb to any of them. Includes the halter command and the C library.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gdb, gdbserver")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack could write these, but would warn of each module in libexec/.
set(control ${PROJECT_BINARY_DIR}/package/control)
file(WRITE ${control}/shlibs "libhalter 0 halter (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Only a program that links the static library needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libzmq3-dev, libprotobuf-c-dev, libjansson-dev, libsodium-dev")
include(CPack)
