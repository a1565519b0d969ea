askq_library(askq_proto)
target_link_libraries(askq_proto PUBLIC askq_common PkgConfig::msgpack PkgConfig::czmq PkgConfig::zmq)
askq_unit_tests(proto askq_proto)
