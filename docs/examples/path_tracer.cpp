// A path tracer in plain object-oriented C++: virtual shapes and materials, owned by smart pointers, in a
// tree. The one line that knows about the GPU is the parallel_for in main. The same function then runs on all
// host cores, for comparison.
//
//   kernelc -O2 path_tracer.cpp -o path_tracer && ./path_tracer [WIDTH [SAMPLES [FILE.ppm]]]

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numbers>
#include <optional>
#include <random>
#include <span>
#include <thread>
#include <vector>

struct vec3 {
  float x = 0, y = 0, z = 0;
};

vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
vec3 operator-(vec3 a, vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
vec3 operator*(vec3 a, vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
vec3 operator*(float k, vec3 a) { return {k * a.x, k * a.y, k * a.z}; }
float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
vec3 cross(vec3 a, vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
vec3 unit(vec3 a) { return 1 / std::sqrt(dot(a, a)) * a; }
vec3 reflect(vec3 direction, vec3 normal) { return direction - 2 * dot(direction, normal) * normal; }
vec3 lowest(vec3 a, vec3 b) { return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)}; }
vec3 highest(vec3 a, vec3 b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }

class sampler {
public:
  // Neighbouring seeds would give this engine similar sequences.
  explicit sampler(std::size_t seed) : engine_((seed + 1) * 0x9e3779b97f4a7c15 >> 33 ^ seed * seed) {}

  float operator()() { return std::uniform_real_distribution<float>()(engine_); }

  vec3 direction() {
    const float z = 2 * (*this)() - 1;
    const float angle = 2 * std::numbers::pi_v<float> * (*this)();
    const float radius = std::sqrt(1 - z * z);
    return {radius * std::cos(angle), radius * std::sin(angle), z};
  }

private:
  std::minstd_rand engine_;
};

struct ray {
  vec3 origin;
  vec3 direction; ///< Of length one.
};

class material {
public:
  virtual ~material() = default;
  [[nodiscard]] virtual vec3 colour(vec3 point) const = 0;
  /// The direction in which light goes on, or nothing if this is where it came from.
  virtual std::optional<vec3> scatter(vec3 direction, vec3 normal, sampler& random) const = 0;
};

class painted : public material {
public:
  explicit painted(vec3 paint) : paint_(paint) {}
  [[nodiscard]] vec3 colour(vec3) const override { return paint_; }

private:
  vec3 paint_;
};

class matte : public painted {
public:
  using painted::painted;
  std::optional<vec3> scatter(vec3, vec3 normal, sampler& random) const override {
    return unit(normal + 0.999F * random.direction());
  }
};

class chequered final : public matte {
public:
  using matte::matte;
  [[nodiscard]] vec3 colour(vec3 point) const override {
    const bool is_dark = static_cast<int>(std::floor(point.x) + std::floor(point.z)) % 2 != 0;
    return (is_dark ? 0.45F : 1) * matte::colour(point);
  }
};

class metal final : public painted {
public:
  metal(vec3 paint, float roughness) : painted(paint), roughness_(roughness) {}
  std::optional<vec3> scatter(vec3 direction, vec3 normal, sampler& random) const override {
    return unit(reflect(direction, normal) + roughness_ * random.direction());
  }

private:
  float roughness_;
};

class glass final : public painted {
public:
  using painted::painted;
  std::optional<vec3> scatter(vec3 direction, vec3 normal, sampler& random) const override {
    const bool is_leaving = dot(direction, normal) > 0;
    const vec3 facing = (is_leaving ? -1.F : 1.F) * normal;
    const float ratio = is_leaving ? 1.5F : 1 / 1.5F;
    const float cosine = -dot(direction, facing);
    const float bent = 1 - ratio * ratio * (1 - cosine * cosine);
    if (bent < 0 || random() < 0.04F + 0.96F * std::pow(1 - cosine, 5.F))
      return reflect(direction, facing);
    return unit(ratio * direction + (ratio * cosine - std::sqrt(bent)) * facing);
  }
};

class lamp final : public painted {
public:
  using painted::painted;
  std::optional<vec3> scatter(vec3, vec3, sampler&) const override { return std::nullopt; }
};

constexpr float far_away = 1e9F;
constexpr float too_close = 2e-3F;

struct box {
  vec3 low, high;

  [[nodiscard]] bool is_hit(vec3 origin, vec3 inverse_direction, float limit) const {
    const vec3 a = (low - origin) * inverse_direction, b = (high - origin) * inverse_direction;
    const vec3 in = lowest(a, b), out = highest(a, b);
    return std::max({in.x, in.y, in.z, 0.F}) <= std::min({out.x, out.y, out.z, limit});
  }
};

class shape {
public:
  explicit shape(std::shared_ptr<const material> surface) : surface_(std::move(surface)) {}
  virtual ~shape() = default;
  /// `far_away` for a miss.
  [[nodiscard]] virtual float distance(const ray& r) const = 0;
  [[nodiscard]] virtual vec3 normal(vec3 point) const = 0;
  [[nodiscard]] virtual box bounds() const = 0;
  [[nodiscard]] const material& surface() const { return *surface_; }

private:
  std::shared_ptr<const material> surface_;
};

class sphere final : public shape {
public:
  sphere(vec3 centre, float radius, std::shared_ptr<const material> surface)
      : shape(std::move(surface)), centre_(centre), radius_(radius) {}

  [[nodiscard]] float distance(const ray& r) const override {
    const float along = dot(centre_ - r.origin, r.direction);
    const vec3 aside = centre_ - r.origin - along * r.direction;
    const float depth = radius_ * radius_ - dot(aside, aside);
    if (depth < 0)
      return far_away;
    const float half = std::sqrt(depth);
    return along - half > too_close ? along - half : along + half > too_close ? along + half : far_away;
  }
  [[nodiscard]] vec3 normal(vec3 point) const override { return unit(point - centre_); }
  [[nodiscard]] box bounds() const override {
    return {centre_ - radius_ * vec3{1, 1, 1}, centre_ + radius_ * vec3{1, 1, 1}};
  }

private:
  vec3 centre_;
  float radius_;
};

class ground final : public shape {
public:
  using shape::shape;
  [[nodiscard]] float distance(const ray& r) const override {
    return r.direction.y < 0 ? -r.origin.y / r.direction.y : far_away;
  }
  [[nodiscard]] vec3 normal(vec3) const override { return {0, 1, 0}; }
  [[nodiscard]] box bounds() const override { return {{-1000, -0.01F, -1000}, {1000, 0.01F, 1000}}; }
};

/// A bounding-volume tree, whose leaves own the shapes.
class tree {
public:
  explicit tree(std::span<std::unique_ptr<shape>> shapes) : bounds_(shapes[0]->bounds()) {
    for (const auto& each : shapes)
      bounds_ = {lowest(bounds_.low, each->bounds().low), highest(bounds_.high, each->bounds().high)};
    if (shapes.size() == 1) {
      leaf_ = std::move(shapes[0]);
      return;
    }
    const vec3 size = bounds_.high - bounds_.low;
    const auto axis = size.x > size.z ? &vec3::x : &vec3::z;
    std::ranges::sort(shapes, {}, [&](const auto& each) { return each->bounds().low.*axis; });
    // A shape that spans the whole box, as the ground does, would spoil any half that it went into.
    const std::size_t half = shapes[0]->bounds().high.*axis == bounds_.high.*axis ? 1 : shapes.size() / 2;
    halves_ = {std::make_unique<tree>(shapes.first(half)), std::make_unique<tree>(shapes.subspan(half))};
  }

  [[nodiscard]] std::pair<const shape*, float> first_hit(const ray& r) const {
    const vec3 inverse = {1 / r.direction.x, 1 / r.direction.y, 1 / r.direction.z};
    std::pair<const shape*, float> hit = {nullptr, far_away};
    std::array<const tree*, 32> pending;
    std::size_t count = 0;
    for (pending[count++] = this; count != 0;) {
      const tree& node = *pending[--count];
      if (!node.bounds_.is_hit(r.origin, inverse, hit.second))
        continue;
      if (!node.leaf_) {
        for (const auto& half : node.halves_)
          pending[count++] = half.get();
      } else if (const float distance = node.leaf_->distance(r); distance < hit.second) {
        hit = {node.leaf_.get(), distance};
      }
    }
    return hit;
  }

private:
  box bounds_;
  std::unique_ptr<shape> leaf_;
  std::array<std::unique_ptr<tree>, 2> halves_;
};

tree make_scene() {
  sampler random(7);
  const auto clear = std::make_shared<glass>(vec3{1, 1, 1});
  std::vector<std::unique_ptr<shape>> shapes;
  shapes.push_back(std::make_unique<ground>(std::make_shared<chequered>(vec3{0.7F, 0.7F, 0.7F})));
  shapes.push_back(std::make_unique<sphere>(vec3{0, 1, 0}, 1, clear));
  shapes.push_back(
      std::make_unique<sphere>(vec3{-2.3F, 1, 0}, 1, std::make_shared<matte>(vec3{0.8F, 0.2F, 0.1F})));
  shapes.push_back(
      std::make_unique<sphere>(vec3{2.3F, 1, 0}, 1, std::make_shared<metal>(vec3{0.9F, 0.8F, 0.6F}, 0)));
  for (int cell = 0; cell < 20 * 16; ++cell) {
    const int column = cell % 20 - 10, row = cell / 20 - 10;
    const vec3 centre = {static_cast<float>(column) + 0.6F * random(), 0.2F,
                         static_cast<float>(row) + 0.6F * random()};
    if (std::abs(centre.x) < 3.4F && std::abs(centre.z) < 1)
      continue;
    const vec3 paint = {random(), random(), random()};
    const std::shared_ptr<const material> choices[] = {
        std::make_shared<matte>(paint * paint), std::make_shared<matte>(paint),
        std::make_shared<metal>(0.5F * (paint + vec3{1, 1, 1}), 0.3F * random()), clear,
        std::make_shared<lamp>(4 * (paint * paint) + vec3{0.8F, 0.5F, 0.2F})};
    shapes.push_back(std::make_unique<sphere>(centre, 0.2F, choices[static_cast<int>(4.6F * random())]));
  }
  return tree(shapes);
}

vec3 light_along(ray r, const tree& scene, sampler& random) {
  vec3 filter = {1, 1, 1};
  for (int bounce = 0; bounce < 12; ++bounce) {
    const auto [object, distance] = scene.first_hit(r);
    if (object == nullptr)
      return filter * (vec3{0.75F, 0.62F, 0.55F} - std::sqrt(std::abs(r.direction.y)) * vec3{0.6F, 0.35F, 0});
    const vec3 point = r.origin + distance * r.direction;
    filter = filter * object->surface().colour(point);
    const std::optional<vec3> onward = object->surface().scatter(r.direction, object->normal(point), random);
    if (!onward)
      return filter;
    r = {point, *onward};
  }
  return {};
}

using pixel = std::array<unsigned char, 3>;

struct camera {
  std::size_t width, height;
  int samples;

  [[nodiscard]] pixel shoot(const tree& scene, std::size_t row, std::size_t column) const {
    const vec3 eye = {3.5F, 2.2F, 8}, ahead = unit(vec3{0.1F, 0.7F, 0} - eye);
    const vec3 right = unit(cross(ahead, {0, 1, 0})), down = cross(ahead, right);
    const auto w = static_cast<float>(width), h = static_cast<float>(height);
    sampler random(row * width + column);
    vec3 sum;
    for (int sample = 0; sample < samples; ++sample) {
      const float x = (static_cast<float>(column) + random() - w / 2) / w;
      const float y = (static_cast<float>(row) + random() - h / 2) / w;
      sum = sum + light_along({eye, unit(ahead + x * right + y * down)}, scene, random);
    }
    const auto encode = [&](float light) {
      return static_cast<unsigned char>(255 * std::sqrt(std::min(light / static_cast<float>(samples), 1.F)));
    };
    return {encode(sum.x), encode(sum.y), encode(sum.z)};
  }
};

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<pixel> render_on_host(const tree& scene, const camera& view, unsigned cores) {
  std::vector<pixel> image(view.width * view.height);
  std::atomic<std::size_t> next_row = 0;
  std::vector<std::thread> threads;
  while (threads.size() < cores)
    threads.emplace_back([&] {
      for (std::size_t row = next_row++; row < view.height; row = next_row++)
        for (std::size_t column = 0; column < view.width; ++column)
          image[row * view.width + column] = view.shoot(scene, row, column);
    });
  std::ranges::for_each(threads, &std::thread::join);
  return image;
}

/// In levels out of 255. Rounding sends a few paths different ways, so two right images are not identical.
double mean_difference(const std::vector<pixel>& a, const std::vector<pixel>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    for (std::size_t channel = 0; channel < 3; ++channel)
      sum += std::abs(a[i][channel] - b[i][channel]);
  return sum / static_cast<double>(3 * a.size());
}

bool write_image(const char* path, const camera& view, const std::vector<pixel>& image) {
  std::FILE* file = std::fopen(path, "wb");
  if (file == nullptr)
    return false;
  std::fprintf(file, "P6\n%zu %zu\n255\n", view.width, view.height);
  const bool is_whole = std::fwrite(image.data(), sizeof(pixel), image.size(), file) == image.size();
  return std::fclose(file) == 0 && is_whole;
}

int main(int argc, char** argv) {
  const int width = argc > 1 ? std::atoi(argv[1]) : 480;
  const int samples = argc > 2 ? std::atoi(argv[2]) : 8;
  const char* path = argc > 3 ? argv[3] : "path_tracer.ppm";
  if (width < 2 || samples < 1) {
    std::fprintf(stderr, "usage: %s [WIDTH [SAMPLES [FILE.ppm]]]\n", argv[0]);
    return 2;
  }
  const tree scene = make_scene();
  const camera view = {static_cast<std::size_t>(width), static_cast<std::size_t>(width) * 9 / 16, samples};

  std::vector<pixel> image(view.width * view.height);
  const auto render = [&](std::size_t rows) {
    kernelc::parallel_for({rows, view.width}, [&scene, &image, view](std::size_t row, std::size_t column) {
      image[row * view.width + column] = view.shoot(scene, row, column);
    });
  };
  const double start_time = seconds([&] { render(1); });
  const double device_time = seconds([&] { render(view.height); });

  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  std::vector<pixel> reference;
  const double host_time = seconds([&] { reference = render_on_host(scene, view, cores); });
  const double difference = mean_difference(image, reference);

  std::printf("%zu x %zu pixels, %d samples each\n", view.width, view.height, samples);
  std::printf("%s: %.3f s, transfers included (after %.3f s to start)\n",
              kernelc::current_device().name().c_str(), device_time, start_time);
  std::printf("%u host threads: %.3f s, which is %.1f times as long\n", cores, host_time,
              host_time / device_time);
  std::printf("the two images differ by %.2f levels of 255 on average\n", difference);
  if (!write_image(path, view, image)) {
    std::perror(path);
    return 1;
  }
  std::printf("wrote %s\n", path);
  return difference < 4 ? 0 : 1;
}
