cmake_minimum_required(VERSION 3.22)
project(ordinary LANGUAGES CXX)

find_package(Threads REQUIRED)
add_library(square STATIC square.cpp)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE square Threads::Threads)

find_package(OpenMP REQUIRED)
add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE OpenMP::OpenMP_CXX)
