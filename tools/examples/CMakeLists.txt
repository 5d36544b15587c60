# Builds the examples in an unpacked archive, where example_device.c lies beside this file.
cmake_minimum_required(VERSION 3.16)
project(npukit_examples C CXX)
find_package(npukit 0.1 REQUIRED)

add_executable(chat chat.cc)
target_link_libraries(chat PRIVATE npukit::npukit)

add_executable(generate generate.cc)
target_link_libraries(generate PRIVATE npukit::npukit)

add_library(example MODULE example_device.c)
target_link_libraries(example PRIVATE npukit::device m)

enable_testing()
add_test(NAME conformance
  COMMAND npukit::cli certify --device $<TARGET_FILE:example> --precision fp32 -o result)
