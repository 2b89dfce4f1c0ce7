// A ray tracer as textbooks write it, which recurses once for each bounce and for each level of its tree, fits the
// default stack at a depth of 50. The camera is inside a mirror, so every ray goes that deep.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <kernelc/random.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

struct vec {
  double x = 0, y = 0, z = 0;

  friend vec operator+(vec a, vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend vec operator-(vec a, vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend vec operator*(vec a, vec b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend vec operator*(double t, vec a) { return {t * a.x, t * a.y, t * a.z}; }
};
double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
vec unit(vec a) { return 1 / std::sqrt(dot(a, a)) * a; }
vec reflect(vec v, vec normal) { return v - 2 * dot(v, normal) * normal; }

struct ray {
  vec origin, direction;
  double time = 0;
};

struct material;
struct hit_record {
  vec point, normal;
  std::shared_ptr<material> surface;
  double t = 0, u = 0, v = 0;
  bool is_front = false;
};

struct material {
  virtual ~material() = default;
  virtual vec emitted(const hit_record&) const { return {1, 0, 0}; }
  virtual bool scatter(const ray& in, const hit_record& hit, vec& attenuation, ray& out,
                       kernelc::philox& random) const = 0;
};
struct matte : material {
  bool scatter(const ray& in, const hit_record& hit, vec& attenuation, ray& out,
               kernelc::philox& random) const override {
    const vec jitter = unit({random.normal<double>(), random.normal<double>(), random.normal<double>()});
    out = {hit.point, hit.normal + 0.9 * jitter, in.time};
    attenuation = {1, std::sin(hit.u), std::cos(hit.v)};
    return true;
  }
};
struct mirror : material {
  bool scatter(const ray& in, const hit_record& hit, vec& attenuation, ray& out,
               kernelc::philox&) const override {
    out = {hit.point, reflect(unit(in.direction), hit.normal), in.time};
    attenuation = {1, 0.9, 0.9};
    return true;
  }
};
struct glass : material {
  bool scatter(const ray& in, const hit_record& hit, vec& attenuation, ray& out,
               kernelc::philox& random) const override {
    const double ratio = hit.is_front ? 1 / 1.5 : 1.5;
    const vec direction = unit(in.direction);
    const double cosine = std::fmin(-dot(direction, hit.normal), 1.0);
    const vec across = ratio * (direction + cosine * hit.normal);
    const bool reflects = dot(across, across) > 1 || 0.04 + 0.96 * std::pow(1 - cosine, 5) > random.uniform();
    out = {hit.point,
           reflects ? reflect(direction, hit.normal)
                    : across - std::sqrt(1 - dot(across, across)) * hit.normal,
           in.time};
    attenuation = {1, 1, 1};
    return true;
  }
};

struct hittable {
  virtual ~hittable() = default;
  virtual bool hit(const ray& r, double nearest, double farthest, hit_record& found) const = 0;
};
struct sphere : hittable {
  sphere(vec at, double size, std::shared_ptr<material> made_of)
      : centre(at), radius(size), surface(std::move(made_of)) {}

  bool hit(const ray& r, double nearest, double farthest, hit_record& found) const override {
    const vec to_centre = centre - r.origin;
    const double a = dot(r.direction, r.direction);
    const double h = dot(r.direction, to_centre);
    const double root = std::sqrt(h * h - a * (dot(to_centre, to_centre) - radius * radius));
    const double t = (h - root) / a > nearest ? (h - root) / a : (h + root) / a;
    if (!(t > nearest && t < farthest))
      return false;
    const vec point = r.origin + t * r.direction;
    const vec outward = unit(point - centre);
    const bool is_front = dot(r.direction, outward) < 0;
    found = {point,   (is_front ? 1 : -1) * outward,    surface,
             t,       std::atan2(outward.z, outward.x), std::acos(outward.y),
             is_front};
    return true;
  }

  vec centre;
  double radius;
  std::shared_ptr<material> surface;
};
struct tree_node : hittable {
  tree_node(std::shared_ptr<hittable> a, std::shared_ptr<hittable> b)
      : left(std::move(a)), right(std::move(b)) {}

  bool hit(const ray& r, double nearest, double farthest, hit_record& found) const override {
    hit_record candidate;
    const bool hits_left = left->hit(r, nearest, farthest, candidate);
    const bool hits_right = right->hit(r, nearest, hits_left ? candidate.t : farthest, candidate);
    if (hits_left || hits_right)
      found = candidate;
    return hits_left || hits_right;
  }

  std::shared_ptr<hittable> left, right;
};

/// Each surface emits 1 in x and absorbs none of it, so x counts the bounces.
vec ray_colour(const ray& r, int depth, const hittable& world, kernelc::philox& random) {
  hit_record hit;
  if (depth == 0 || !world.hit(r, 1e-9, 1e9, hit))
    return {};
  ray scattered;
  vec attenuation;
  const vec emitted = hit.surface->emitted(hit);
  if (!hit.surface->scatter(r, hit, attenuation, scattered, random))
    return emitted;
  return emitted + attenuation * ray_colour(scattered, depth - 1, world, random);
}

int main() {
  const std::shared_ptr<material> surfaces[] = {std::make_shared<mirror>(), std::make_shared<matte>(),
                                                std::make_shared<glass>()};
  std::shared_ptr<hittable> world = std::make_shared<sphere>(vec{}, 30, surfaces[0]);
  for (int level = 1; level <= 12; ++level)
    world = std::make_shared<tree_node>(
        world, std::make_shared<sphere>(vec{3.0 * level - 20, 1, 3}, 1.25, surfaces[level % 3]));

  std::vector<double> bounces(64);
  kernelc::parallel_for(bounces.size(), [&](std::size_t i) {
    kernelc::philox random(1, i);
    bounces[i] = ray_colour({{}, {random.normal<double>(), 0.3, 1}}, 50, *world, random).x;
  });
  CHECK_EQ(std::ranges::min(bounces), 50.0);
}
