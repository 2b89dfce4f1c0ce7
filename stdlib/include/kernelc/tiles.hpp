// Tiles: pieces of matrices that the threads of a block hold, multiply and transform together. The same
// source uses the tensor cores where there are any. docs/tiles.md is the manual.
#pragma once

#include <kernelc/detail/tiles/loop.hpp>
#include <kernelc/detail/tiles/matrix.hpp>
#include <kernelc/detail/tiles/shared_tile.hpp>
#include <kernelc/detail/tiles/tile.hpp>
#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>
