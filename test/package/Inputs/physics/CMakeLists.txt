cmake_minimum_required(VERSION 3.22)
project(physics LANGUAGES CXX)

if(NOT TARGET kernelc::runtime)
  find_package(kernelc 0.1 REQUIRED)
endif()

add_library(units INTERFACE)
target_compile_definitions(units INTERFACE UNITS=10)

add_kernel_library(springs SOURCES src/springs.cpp)
target_include_directories(springs PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

add_kernel_library(physics ${KIND} SOURCES src/forces.cpp src/mass.cpp ARCHITECTURES 80 90)
target_compile_definitions(physics PRIVATE GRAVITY=100)
target_link_libraries(physics PUBLIC springs PRIVATE units)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE physics)

if(TRACKED)
  target_link_libraries(${TRACKED} PRIVATE kernelc::track_memory)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS physics springs units EXPORT physics)
  install(DIRECTORY include/ DESTINATION include)
  install(EXPORT physics FILE physicsConfig.cmake NAMESPACE physics:: DESTINATION lib/cmake/physics)
endif()
