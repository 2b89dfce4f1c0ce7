// What cannot travel is named by its path, and no failure touches the caller's objects or leaks.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

thread_local long allocations_until_failure = -1;
std::atomic<long> live_allocations = 0;

const gpu::config one_thread{.grid = 1, .block = 1};

struct mesh {
  std::vector<float> points;
  const int* material = nullptr;
};

struct world {
  std::vector<mesh> meshes;
  std::map<int, std::deque<std::unique_ptr<mesh>>> layers;
  int frames = 0;
};

[[kernel]] void render(world& scene) {
  for (const mesh& each : scene.meshes)
    scene.frames += each.material != nullptr ? *each.material : 0;
  for (const auto& [key, layer] : scene.layers)
    for (const std::unique_ptr<mesh>& each : layer)
      scene.frames += each ? *each->material + 1 : 0;
}

void stray_pointers_are_named() {
  const int material = 1;
  world scene;
  scene.meshes.resize(5);
  scene.meshes[3].material = &material;
  CHECK_THROWS(gpu::marshal_error, "scene.meshes[3].material points to host memory",
               gpu::launch(render, one_thread, scene));

  scene.meshes.clear();
  for (int key = 0; key < 6; ++key)
    scene.layers[key].resize(100);
  scene.layers[4][70] = std::make_unique<mesh>(mesh{{}, &material});
  CHECK_THROWS(gpu::marshal_error, "scene.layers[4].second[70]->material",
               gpu::launch(render, one_thread, scene));
  CHECK_EQ(scene.frames, 0);

  scene.layers[4][70]->material = &scene.frames;
  gpu::launch(render, one_thread, scene);
  CHECK_EQ(scene.frames, 1);
}

[[kernel]] void store(mesh&, int&, int* target) { *target = 1; }

void a_neighbour_is_not_an_end() {
  struct {
    mesh first;
    int after_mesh = 0, number = 0, after_number = 0;
  } locals;
  for (int* stray : {&locals.after_mesh, &locals.after_number})
    CHECK_THROWS(gpu::marshal_error, "target points to host memory",
                 gpu::launch(store, one_thread, locals.first, locals.number, stray));
}

[[kernel]] void leak(world& scene) {
  ++scene.frames;
  scene.meshes[1].material = new int(1);
}

[[kernel]] void fill(std::vector<std::string>& lines, std::vector<int>& counts, bool fails) {
  for (std::string& line : lines)
    line.append(50, 'x');
  lines.emplace_back(60, 'y');
  for (int& count : counts)
    count = 1;
  if (fails)
    (void)lines.at(100);
}

void failures_change_nothing() {
  world scene;
  scene.meshes.resize(2);
  CHECK_THROWS(gpu::marshal_error, "scene.meshes[1].material points to device memory that does not come back",
               gpu::launch(leak, one_thread, scene));
  CHECK(scene.frames == 0 && scene.meshes[1].material == nullptr);

  const std::vector<std::string> before{"short", std::string(30, 'l')};
  std::vector<std::string> lines = before;
  std::vector<int> counts(300'000);

  CHECK_THROWS(gpu::kernel_error, "fill", gpu::launch(fill, one_thread, lines, counts, true));
  CHECK(lines == before && (is_tracked() || (counts.front() == 0 && counts.back() == 0)));

  // Fills the pools and caches, which do keep memory.
  for (int i = 0; i < 2; ++i) {
    auto warm_lines = lines;
    auto warm_counts = counts;
    gpu::launch(fill, one_thread, warm_lines, warm_counts, false);
  }
  const long live = live_allocations;
  long failures = 0;
  for (long step = 0; allocations_until_failure < 0; ++step) {
    std::vector<std::string> tried = before;
    counts.front() = counts.back() = 0;
    try {
      allocations_until_failure = step;
      gpu::launch(fill, one_thread, tried, counts, false);
      CHECK(tried.size() == 3 && tried[0].size() == 55 && counts.back() == 1);
    } catch (const gpu::out_of_memory&) {
      ++failures;
      CHECK(tried == before && (is_tracked() || (counts.front() == 0 && counts.back() == 0)));
    }
  }
  allocations_until_failure = -1;
  CHECK(failures >= 4);
  // Tracked blocks have records of their own, which are kept for reuse.
  CHECK(is_tracked() || live_allocations <= live + 2);
}

} // namespace

int main() {
  stray_pointers_are_named();
  a_neighbour_is_not_an_end();
  failures_change_nothing();
}

void* operator new(std::size_t size) {
  if (allocations_until_failure >= 0 && allocations_until_failure-- == 0)
    throw std::bad_alloc();
  ++live_allocations;
  return std::malloc(size);
}

void operator delete(void* memory) noexcept {
  live_allocations -= memory != nullptr ? 1 : 0;
  std::free(memory);
}

void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
