cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(kernelc REQUIRED)
find_package(physics REQUIRED)
add_executable(app ../physics/app.cpp)
target_link_libraries(app PRIVATE physics::physics)
