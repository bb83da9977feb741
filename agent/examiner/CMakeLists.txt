halter_sources(sources .)
halter_libexec(halter-examiner ${sources})
target_link_libraries(halter-examiner PRIVATE keeper_shared PkgConfig::dw)
