askq_library(askq_cli)
target_link_libraries(askq_cli PUBLIC askq_console askq_workbook)
askq_program(askq main.c askq_cli)
