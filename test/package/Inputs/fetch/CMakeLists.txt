cmake_minimum_required(VERSION 3.22)
project(fetch LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(kernelc GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(kernelc)

add_subdirectory(../physics physics)
