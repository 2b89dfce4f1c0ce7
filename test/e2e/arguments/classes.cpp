// Users' classes: generated and hand-written traits, virtual calls, shared and cyclic pointers, and globals.
// RUN: %kernelc %s %asan -o %t.asan
// RUN: %cpu %t.asan
// RUN: %if gpu || bundle %{ %kernelc %s -o %t %}
// RUN: %if gpu || bundle %{ %gpu %t %}
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

template <class Body>
void on_device(Body body) {
  gpu::parallel_for(1, [&](std::size_t) { body(); });
}

struct alignas(128) aligned {
  std::vector<int> values;
};

struct [[gnu::packed]] packed {
  char tag;
  int* pointer;
};

class account {
public:
  void deposit(int amount) {
    const std::scoped_lock lock(mutex_);
    log_ = "a deposit that is too long for a short string";
    gpu::parallel_for(1, [=, this](std::size_t) {
      history_.push_back(amount);
      total_ += amount;
      ++deposits_;
    });
    CHECK(!history_.empty() && history_.back() == amount && log_.starts_with("a deposit"));
  }
  int total() const { return total_; }

private:
  std::vector<int> history_;
  [[host_only]] std::mutex mutex_;
  [[host_only]] std::string log_;
  std::atomic<int> total_ = 0;
  unsigned deposits_ : 3 = 0;
};

void generated_traits() {
  account savings;
  savings.deposit(3);
  savings.deposit(4);
  CHECK_EQ(savings.total(), 7);
  // It cannot be moved, and its copy needs host-only members of its own.
  account copy = gpu::resident(savings).get();
  copy.deposit(1);
  CHECK_EQ(copy.total(), 8);

  std::vector<aligned> blocks(1);
  int number = 1;
  packed unaligned{'x', &number};
  std::reference_wrapper<int> wrapped = number;
  on_device([&] {
    blocks.resize(3, {{static_cast<int>(reinterpret_cast<std::uintptr_t>(blocks.data()) % 128), 5}});
    *unaligned.pointer += wrapped.get();
  });
  CHECK(blocks[2].values == std::vector{0, 5} && reinterpret_cast<std::uintptr_t>(blocks.data()) % 128 == 0);
  CHECK(number == 2 && unaligned.pointer == &number);
}

template <class T>
class array {
public:
  explicit array(std::size_t size) : data_(new T[size]()), end_(data_ + size) {}
  array(const array&) = delete;
  ~array() { delete[] data_; }

  void grow(std::size_t size) {
    T* larger = new T[size]();
    std::move(data_, end_, larger);
    delete[] std::exchange(data_, larger);
    end_ = data_ + size;
  }
  std::span<T> elements() const { return {data_, end_}; }

  void __to_gpu__(gpu::marshaller& m) const { m.owns(data_, end_ - data_); }

private:
  T* data_;
  T* end_;
};

struct c_matrix {
  int rows, columns;
  float* cells;
};

} // namespace

template <>
struct kernelc::marshal<c_matrix> {
  static void __to_gpu__(const c_matrix& x, marshaller& m) { m.borrows(x.cells, x.rows * x.columns); }
};

namespace {

void written_traits() {
  array<std::string> words(2);
  array<int> numbers(4), more(4);
  words.elements()[1] = std::string(40, 'w');
  float cells[6] = {};
  const c_matrix matrix{2, 3, cells};
  on_device([&] {
    words.grow(3);
    words.elements()[2] = words.elements()[1] + "!";
    numbers.grow(8);
    more.grow(8);
    numbers.elements().back() = 7;
    matrix.cells[5] = 1.5;
  });
  CHECK(words.elements().size() == 3 && words.elements()[2] == std::string(40, 'w') + "!");
  CHECK(numbers.elements().size() == 8 && numbers.elements()[7] == 7 && more.elements().size() == 8);
  CHECK_EQ(cells[5], 1.5);
}

struct named {
  virtual ~named() = default;
  std::string name = "a name that is too long for a short string";
};

struct shape {
  virtual ~shape() = default;
  virtual int area() const = 0;
};

struct square final : shape {
  explicit square(int length) : side(length) {}
  int area() const override { return side * side; }
  int side;
};

struct group final : named, shape {
  int area() const override {
    int sum = 0;
    for (const auto& part : parts)
      sum += part->area();
    return sum;
  }
  std::vector<std::unique_ptr<shape>> parts;
};

int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }

void virtual_calls_and_function_pointers() {
  auto made = std::make_unique<group>();
  group& whole = *made;
  whole.parts.push_back(std::make_unique<square>(3));
  const std::unique_ptr<shape> root = std::move(made);
  int (*function)(int) = twice;
  int area = 0;
  on_device([&] {
    area = function(root->area());
    function = thrice;
    auto inner = std::make_unique<group>();
    inner->parts.push_back(std::make_unique<square>(2));
    static_cast<group&>(*root).parts.push_back(std::move(inner));
  });
  CHECK(area == 18 && function == thrice && root->area() == 13);
  CHECK(dynamic_cast<named&>(*whole.parts[1]).name == whole.name);
}

struct ring {
  int value = 0;
  std::shared_ptr<ring> next;
  std::weak_ptr<ring> previous;
  ring* self = this;
};

void shared_and_cyclic_pointers() {
  int deleted = 0;
  auto a = std::make_shared<ring>();
  a->next = std::shared_ptr<ring>(new ring, [&](ring* last) { deleted = last->value, delete last; });
  a->next->next = a;
  a->next->previous = a;
  std::shared_ptr<ring> copy;
  on_device([&] {
    a->next->next->value = 1;
    a->next->previous.lock()->self->value += 1;
    copy = a->next;
  });
  CHECK(a->value == 2 && copy == a->next && copy.use_count() == 2 && a.use_count() == 2);
  on_device([&] {
    copy->value = 9;
    copy.reset();
    a->next.reset();
  });
  CHECK(deleted == 9 && a.use_count() == 1);
}

int launches = 0;
std::vector<int> weights{1, 2, 3};
const char* greeting = "hello";

const std::string& made_on_first_use() {
  static const std::string text(40, static_cast<char>('a' + launches));
  return text;
}

void globals() {
  for (int round = 1; round <= 2; ++round) {
    weights[0] = round;
    on_device([] {
      ++launches;
      weights.push_back(weights[0] + greeting[4] + made_on_first_use()[39]);
    });
    CHECK(launches == round && weights.back() == round + 'o' + 'b');
  }
  CHECK_EQ(made_on_first_use(), std::string(40, 'b'));
}

} // namespace

int main() {
  generated_traits();
  written_traits();
  virtual_calls_and_function_pointers();
  shared_and_cyclic_pointers();
  globals();
}
