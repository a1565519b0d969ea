askq_library(askq_common)
target_link_libraries(askq_common PUBLIC PkgConfig::jansson PkgConfig::utf8proc PkgConfig::crypto
                                         PkgConfig::seccomp m)
askq_unit_tests(common askq_common)
