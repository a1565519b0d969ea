find_package(Threads REQUIRED)

askq_library(askq_courier)
target_link_libraries(askq_courier PUBLIC askq_client PkgConfig::curl PkgConfig::crypto
                                          Threads::Threads)
askq_program(askq-courier main.c askq_courier)
