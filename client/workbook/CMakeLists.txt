pkg_check_modules(xlsxwriter REQUIRED IMPORTED_TARGET xlsxwriter)

askq_library(askq_workbook)
target_link_libraries(askq_workbook PUBLIC askq_client PRIVATE PkgConfig::xlsxwriter)
