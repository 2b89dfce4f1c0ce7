// Smooths a noisy torus. The mesh is an ordinary class: private members, a vector in each vertex, and raw
// pointers from vertex to vertex. It has no trait, and its member functions launch their own loops.
#include <kernelc/kernelc.hpp>

#include <cmath>
#include <cstdio>
#include <functional>
#include <numbers>
#include <random>
#include <vector>

namespace gpu = kernelc;

struct vec3 {
  float x = 0, y = 0, z = 0;

  vec3 operator+(vec3 other) const { return {x + other.x, y + other.y, z + other.z}; }
  vec3 operator-(vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
  vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

class vertex {
public:
  explicit vertex(vec3 position) : position_(position) {}

  vec3 position() const { return position_; }
  void connect(const vertex& other) { neighbours_.push_back(&other); }

  void aim(float step) {
    vec3 sum;
    for (const vertex* neighbour : neighbours_)
      sum = sum + neighbour->position_;
    target_ = position_ + (sum * (1.F / static_cast<float>(neighbours_.size())) - position_) * step;
  }
  void move() { position_ = target_; }

private:
  vec3 position_;
  vec3 target_;
  std::vector<const vertex*> neighbours_;
};

class torus {
public:
  torus(std::size_t rings, std::size_t sides, float noise) : sides_(sides) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> offset(-noise, noise);
    auto angle = [](std::size_t i, std::size_t n) {
      return 2 * std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(n);
    };
    for (std::size_t i = 0; i < rings * sides; ++i) {
      const float u = angle(i / sides, rings), v = angle(i % sides, sides), tube = 1 + offset(random);
      const float reach = radius + tube * std::cos(v);
      vertices_.emplace_back(vec3{reach * std::cos(u), reach * std::sin(u), tube * std::sin(v)});
    }
    // Each thread grows the vector of its own vertex. The storage and the pointers come back as the host's.
    gpu::parallel_for({rings, sides}, [=, this](std::size_t ring, std::size_t side) {
      for (const std::size_t other : {(ring + 1) % rings, (ring + rings - 1) % rings})
        at(ring, side).connect(at(other, side));
      for (const std::size_t other : {(side + 1) % sides, (side + sides - 1) % sides})
        at(ring, side).connect(at(ring, other));
    });
  }

  std::size_t size() const { return vertices_.size(); }
  vertex& operator[](std::size_t i) { return vertices_[i]; }

  /// The root mean square of the vertices' distances from the true surface.
  double roughness() const {
    const double sum = gpu::transform_reduce(size(), 0.0, std::plus<>(), [this](std::size_t i) {
      const vec3 p = vertices_[i].position();
      const float distance = std::hypot(std::hypot(p.x, p.y) - radius, p.z) - 1;
      return distance * distance;
    });
    return std::sqrt(sum / static_cast<double>(size()));
  }

private:
  static constexpr float radius = 3;

  vertex& at(std::size_t ring, std::size_t side) { return vertices_[ring * sides_ + side]; }

  std::size_t sides_;
  std::vector<vertex> vertices_;
};

int main() {
  const torus noisy(256, 96, 0.05F);

  // The mesh stays on the device for all the passes. Steps in and out by turns keep it from shrinking.
  gpu::resident mesh(noisy);
  for (int pass = 0; pass < 40; ++pass) {
    const float step = pass % 2 == 0 ? 0.5F : -0.53F;
    gpu::parallel_for(noisy.size(), [&mesh, step](std::size_t i) { (*mesh)[i].aim(step); });
    gpu::parallel_for(noisy.size(), [&mesh](std::size_t i) { (*mesh)[i].move(); });
  }
  const torus smooth = mesh.get();

  const double before = noisy.roughness(), after = smooth.roughness();
  std::printf("%zu vertices: roughness %.4f before, %.4f after\n", smooth.size(), before, after);
  return after < before / 2 ? 0 : 1;
}
