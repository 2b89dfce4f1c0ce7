// What most programs need. Devices, graphs, modules and the rest have headers of their own.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/buffer.hpp>
#include <kernelc/config.hpp>
#include <kernelc/error.hpp>
#include <kernelc/intrinsics.hpp>
#include <kernelc/launch.hpp>
#include <kernelc/marshal.hpp>
#include <kernelc/memory.hpp>
#include <kernelc/memory_access.hpp>
#include <kernelc/parallel_for.hpp>
#include <kernelc/raw.hpp>
#include <kernelc/resident.hpp>
#include <kernelc/stats.hpp>
#include <kernelc/stream.hpp>
#include <kernelc/transform_reduce.hpp>
#include <kernelc/warp.hpp>
