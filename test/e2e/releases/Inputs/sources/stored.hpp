// What the stored objects and libraries of each release offer to their caller.
#pragma once

#include <kernelc/kernelc.hpp>

#include <span>
#include <vector>

struct shape {
  virtual ~shape() = default;
  virtual int area() const = 0;
};

// callee.cpp
extern int offset;
int scaled(int value);
shape* make_square(int side);

// across_files.cpp
void add_area(const shape& from, std::vector<int>& values);

// one_file.cpp
void halve(std::span<float> values);
void check_entries();
void check_arguments();
void check_services();
