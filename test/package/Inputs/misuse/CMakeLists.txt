cmake_minimum_required(VERSION 3.22)
project(misuse LANGUAGES NONE)

find_package(kernelc ${VERSION} REQUIRED)
add_kernel_library(wrong ${ARGUMENTS})
