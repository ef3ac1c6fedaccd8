cmake_minimum_required(VERSION 3.15)
project(model CXX)

find_package(xla-aot-runtime ${LINE} REQUIRED)
file(GLOB objects "${CMAKE_BINARY_DIR}/*.o")
add_executable(model main.cc ${objects})
target_include_directories(model PRIVATE "${CMAKE_BINARY_DIR}")
target_link_libraries(model xla-aot-runtime::xla-aot-runtime)
