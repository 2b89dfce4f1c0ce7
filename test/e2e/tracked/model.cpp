// Random launches, reads and writes from several threads, input and output, growth, swaps and frees, against the
// same steps on ordinary memory. The arguments are the first seed, the number of seeds, and the steps for each.
// RUN: %kernelc -O1 --track-memory %s -o %t
// RUN: %run %t 1 3 200
// RUN: %gpu %t 100 10 500

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace gpu = kernelc;

namespace {

using word = unsigned;

word mix(word value, word other) { return value * 2654435761U + other + 1; }

[[kernel]] void stir(std::span<word> values, word salt) {
  if (const std::size_t i = gpu::global_id(); i < values.size())
    values[i] = mix(values[i], salt);
}

[[kernel]] void overwrite(std::span<word> values, word salt) {
  if (const std::size_t i = gpu::global_id(); i < values.size())
    values[i] = mix(static_cast<word>(i), salt);
}

class random_source {
public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}
  word next() {
    return static_cast<word>((state_ = state_ * 6364136223846793005U + 1442695040888963407U) >> 33);
  }
  std::size_t below(std::size_t limit) { return next() % limit; }

private:
  std::uint64_t state_;
};

/// The same elements of an array and of its model, which no kernel ever sees.
struct part {
  std::span<word> real, model;

  std::size_t size() const { return real.size(); }
  part slice(std::size_t first, std::size_t length) const {
    return {real.subspan(first, length), model.subspan(first, length)};
  }
  /// All of it, a few elements, or anything between.
  part pick(random_source& random) const {
    const std::size_t first = random.below(size());
    const std::size_t kind = random.below(3);
    const std::size_t most = kind == 1 ? std::min<std::size_t>(size() - first, 8) : size() - first;
    return kind == 0 ? *this : slice(first, 1 + random.below(most));
  }
  void check() const { CHECK(std::ranges::equal(real, model)); }
};

void launch_on(const part& target, random_source& random, const gpu::stream& other) {
  const word salt = random.next();
  const std::size_t kind = random.below(4);
  if (kind == 0)
    gpu::launch(overwrite, gpu::cover(target.size()), gpu::out(std::span(target.real)), salt);
  else if (kind == 1 && target.size() * sizeof(word) >= 64 << 10)
    gpu::launch_async(other, stir, gpu::cover(target.size()), target.real, salt);
  else
    gpu::launch(stir, gpu::cover(target.size()), target.real, salt);
  for (word i = 0; word& value : target.model)
    value = mix(kind == 0 ? i++ : value, salt);
}

/// From the source to the target, through a file.
void copy_through_file(const part& source, const part& target, bool uses_stdio) {
  const std::size_t length = std::min(source.size(), target.size());
  const std::size_t bytes = length * sizeof(word);
  std::FILE* const file = std::tmpfile();
  if (uses_stdio) {
    CHECK_EQ(std::fwrite(source.real.data(), 1, bytes, file), bytes);
    std::rewind(file);
    CHECK_EQ(std::fread(target.real.data(), 1, bytes, file), bytes);
  } else {
    CHECK_EQ(write(fileno(file), source.real.data(), bytes), bytes);
    CHECK_EQ(pread(fileno(file), target.real.data(), bytes, 0), bytes);
  }
  std::fclose(file);
  std::memmove(target.model.data(), source.model.data(), bytes);
}

/// Touches nothing but `whole`, so threads may do this to neighbouring parts.
void act_on(const part& whole, random_source& random, const gpu::stream& other) {
  const part target = whole.pick(random);
  switch (const word salt = random.next(); random.below(7)) {
  case 0:
    return target.check();
  case 1:
    for (std::size_t i = target.size(); i-- > 0;)
      target.real[i] = mix(target.real[i], salt), target.model[i] = mix(target.model[i], salt);
    return;
  case 2:
    return copy_through_file(whole.pick(random), target, salt % 2 == 0);
  case 3:
    return gpu::to_host(target.real);
  default:
    return launch_on(target, random, other);
  }
}

class world {
public:
  explicit world(std::uint64_t seed) : random_(seed) {
    for (std::size_t i = 0; i < models_.size(); ++i)
      renew(i);
  }
  world(const world&) = delete;
  ~world() {
    for (std::size_t i = 0; i < models_.size(); ++i)
      array(i).check();
    for (word* block : blocks_)
      std::free(block);
  }

  void step() {
    const std::size_t first = random_.below(models_.size());
    const std::size_t second = (first + 1 + random_.below(models_.size() - 1)) % models_.size();
    switch (random_.below(14)) {
    case 0:
      return renew(first);
    case 1:
      return resize(first);
    case 2:
      return swap_vectors(random_.below(kinds), random_.below(kinds), random_.below(2) == 0);
    case 3:
      return append_on_device(random_.below(kinds));
    case 4:
      return act_from_threads(array(first));
    case 5:
      return reduce(array(first).pick(random_));
    case 6:
    case 7:
    case 8:
      return combine(array(first).pick(random_), array(second).pick(random_));
    default:
      return act_on(array(first), random_, other_);
    }
  }

private:
  static constexpr std::size_t kinds = 3; ///< So many vectors, and then so many blocks from `malloc`.

  part array(std::size_t i) {
    return {{i < kinds ? vectors_[i].data() : blocks_[i - kinds], models_[i].size()}, models_[i]};
  }

  /// A few lengths recur, so that freed pages are used again.
  std::size_t random_length() {
    constexpr std::size_t usual[] = {100, 16383, 16384, 50'000, 50'000, 50'001, 600'000};
    return random_.below(4) == 0 ? 1 + random_.below(100'000) : usual[random_.below(std::size(usual))];
  }

  void renew(std::size_t i) {
    models_[i].assign(random_length(), 0);
    if (i < kinds) {
      vectors_[i] = std::vector<word>(models_[i].size());
      return;
    }
    std::free(blocks_[i - kinds]);
    blocks_[i - kinds] = static_cast<word*>(std::calloc(models_[i].size(), sizeof(word)));
  }

  void resize(std::size_t i) {
    const std::size_t before = models_[i].size();
    const std::size_t after = random_length();
    models_[i].resize(after);
    if (i < kinds)
      return vectors_[i].resize(after);
    blocks_[i - kinds] = static_cast<word*>(std::realloc(blocks_[i - kinds], after * sizeof(word)));
    std::fill(blocks_[i - kinds] + std::min(before, after), blocks_[i - kinds] + after, 0);
  }

  void swap_vectors(std::size_t first, std::size_t second, bool is_on_device) {
    if (is_on_device)
      gpu::parallel_for(1, [&all = vectors_, first, second](std::size_t) { all[first].swap(all[second]); });
    else
      vectors_[first].swap(vectors_[second]);
    models_[first].swap(models_[second]);
  }

  void append_on_device(std::size_t i) {
    std::vector<word>& values = vectors_[i];
    if (values.size() == values.capacity() && values.size() > 20'000)
      values.reserve(values.size() + 10); // One device thread copies slowly.
    gpu::parallel_for(1, [&values](std::size_t) { values.push_back(mix(values.back(), 1)); });
    models_[i].push_back(mix(models_[i].back(), 1));
  }

  void combine(const part& target, const part& source) {
    const std::size_t length = std::min(target.size(), source.size());
    for (std::size_t rounds = 1 + random_.below(3); rounds != 0; --rounds) {
      gpu::parallel_for(length, [to = target.real.data(), from = source.real.data()](std::size_t i) {
        to[i] = mix(to[i], from[i] ^ from[0]);
      });
      for (std::size_t i = 0; i < length; ++i)
        target.model[i] = mix(target.model[i], source.model[i] ^ source.model[0]);
    }
  }

  static void reduce(const part& source) {
    word expected = 0;
    for (const word value : source.model)
      expected += value;
    CHECK_EQ(gpu::transform_reduce(source.size(), 0U, std::plus(),
                                   [values = source.real](std::size_t i) { return values[i]; }),
             expected);
  }

  void act_from_threads(const part& whole) {
    constexpr std::size_t thread_count = 4;
    const std::size_t share = whole.size() / thread_count;
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < thread_count && share != 0; ++i)
      threads.emplace_back([this, own = whole.slice(i * share, share), seed = random_.next()] {
        random_source random(seed);
        for (int action = 0; action < 5; ++action)
          act_on(own, random, other_);
      });
  }

  random_source random_;
  std::array<std::vector<word>, kinds> vectors_;
  std::array<word*, kinds> blocks_{};
  std::array<std::vector<word>, 2 * kinds> models_;
  gpu::stream other_;
};

} // namespace

int main(int, char** arguments) {
  const auto number = [&](int position) { return std::strtoull(arguments[position], nullptr, 10); };
  for (std::uint64_t seed = number(1); seed < number(1) + number(2); ++seed) {
    std::fprintf(stderr, "seed %llu\n", static_cast<unsigned long long>(seed));
    world state(seed);
    for (std::uint64_t step = 0; step < number(3); ++step)
      state.step();
  }
}
