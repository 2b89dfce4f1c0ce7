cmake_minimum_required(VERSION 3.22)
project(teams LANGUAGES CXX)

find_package(kernelc 0.1 REQUIRED)
find_package(OpenMP REQUIRED)

add_kernel_library(teams SOURCES teams.cpp)
target_link_libraries(teams PRIVATE OpenMP::OpenMP_CXX)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE OpenMP::OpenMP_CXX teams)
