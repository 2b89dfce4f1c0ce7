// A resident behaves as the same object would on the host.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <cstdio>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};

template <class Step>
void on_device(Step step) {
  gpu::parallel_for(1, [step](std::size_t) { step(); });
}

struct world {
  int deaths = 0;
  std::vector<int> fixed{1, 2};
  std::vector<int> log{};
};

[[kernel]] void spawn(world& home, std::span<world*> agents) { agents[gpu::global_id()] = &home; }
[[kernel]] void die(std::span<world*> agents) { gpu::atomic_add(agents[gpu::global_id()]->deaths, 1); }
[[kernel]] void write_log(std::span<world*> agents) { agents[0]->log.push_back(7); }
[[kernel]] void point_at(world& home, int*& deaths) { deaths = &home.deaths; }
[[kernel]] void increment(int* counter) { ++*counter; }
/// Its tuned entry takes both values as parameters, from what the host knows of the root.
[[kernel]] void look(const world& home, std::size_t& seen) { seen = home.deaths + (100 * home.log.size()); }

std::size_t seen_in(const gpu::resident<world>& home) {
  std::size_t seen = 0;
  gpu::launch(look, one_thread, home, seen);
  return seen;
}

void writes_through_a_buffer_are_seen() {
  gpu::resident home(world{});
  gpu::buffer<world*> agents(64);
  gpu::launch(spawn, {.grid = 1, .block = 64}, home, agents);
  CHECK_EQ(seen_in(home), 0);
  gpu::launch(die, {.grid = 1, .block = 64}, agents);
  CHECK_EQ(seen_in(home), 64);
  // The launch does not name the resident, whose vector outlasts it all the same.
  for (int i = 0; i < 3; ++i)
    gpu::launch(write_log, one_thread, agents);
  CHECK_EQ(seen_in(home), 364);
  CHECK(home.get().log == std::vector{7, 7, 7});
}

[[kernel]] void drop_last(std::span<world*> agents) { agents[0]->fixed.pop_back(); }

void a_replay_knows_of_later_residents() {
  gpu::buffer<world*> agents(1);
  const gpu::graph grows([&] { gpu::launch(write_log, one_thread, agents); });
  const gpu::graph shrinks([&] { gpu::launch(drop_last, one_thread, agents); });
  gpu::resident home(world{});
  gpu::launch(spawn, one_thread, home, agents);
  CHECK_THROWS(gpu::marshal_error, "may reallocate the containers of a resident", grows.run());
  shrinks.run();
  CHECK(home.get().log.empty() && home.get().fixed == std::vector{1});
}

void writes_through_the_host_are_seen() {
  gpu::resident by_kernel(world{});
  int* deaths = nullptr;
  gpu::launch(point_at, one_thread, by_kernel, deaths);
  gpu::launch(increment, one_thread, deaths);
  CHECK_EQ(seen_in(by_kernel), 1);

  gpu::resident by_copy(world{});
  const int five = 5;
  gpu::mem_copy(&by_copy->deaths, &five, sizeof five);
  CHECK_EQ(seen_in(by_copy), 5);
}

void storage_keeps_its_address() {
  gpu::resident home(world{});
  gpu::resident nodes(std::list<int>{1});
  gpu::buffer<int*> index(3);
  on_device([&] {
    home->log.reserve(2);
    home->log.push_back(1);
    index[0] = home->fixed.data();
    index[1] = home->log.data(); // This one lies in the kernel's heap.
    index[2] = &nodes->emplace_back(2);
  });
  for (int i = 0; i < 20; ++i)
    on_device([&] { nodes->push_back(3); });
  on_device([&] { home->log.push_back(2); });
  on_device([&] { *index[0] = *index[1] = *index[2] = 42; });
  const world copy = home.get();
  CHECK(copy.fixed == std::vector{42, 2} && copy.log == std::vector{42, 2});
  const std::list<int> values = nodes.get();
  CHECK(values.size() == 22 && *std::next(values.begin()) == 42);
}

struct viewer {
  std::span<int> cells{};
  std::string text{};
  std::string_view word{};
};

void views_stay_views() {
  gpu::resident data(std::vector{1, 2});
  auto cells = gpu::buffer<int>::zeros(2);
  gpu::resident view(viewer{});
  on_device([&] { view->cells = *data; });
  on_device([&] {
    view->text.assign(40, 'a');
    view->word = std::string_view(view->text).substr(30);
  });
  on_device([&] {
    view->cells[0] = 42;
    view->text[30] = 'b';
    view->cells = cells;
  });
  on_device([&] { view->cells[1] = static_cast<unsigned char>(view->word[0]); });
  CHECK_EQ(data.get()[0], 42);
  CHECK_EQ(cells.to_vector()[1], 'b');

  // A view of a resident may also be made on the host.
  std::span<int> of_data;
  on_device([&] { of_data = *data; });
  const gpu::resident made_on_host(of_data);
  on_device([&] { (*made_on_host)[1] = 43; });
  CHECK(data.get() == std::vector{42, 43});

  // The launch knows nothing of the buffer that this one comes back with.
  std::span<int> of_cells;
  on_device([&] { of_cells = view->cells; });
  CHECK(of_cells.data() == cells.data());

  std::vector<int> on_host{1};
  CHECK_THROWS(gpu::marshal_error, "value.cells points to an argument's memory",
               on_device([&] { view->cells = on_host; }));
}

void pointers_follow_storage_into_a_resident() {
  gpu::resident kept(std::vector<int>{});
  std::vector on_host{1, 2, 3};
  std::vector stays{4};
  std::span<int> view;
  std::span<int> of_host;
  auto index = gpu::buffer<int*>::zeros(3);
  on_device([&] {
    *kept = std::move(on_host);
    view = *kept;
    of_host = stays;
    index[0] = &(*kept)[1];
    index[2] = kept->data() + kept->size();
  });
  on_device([&] {
    view[0] = 7;
    *index[0] = 8;
    index[2][-1] = 9;
  });
  CHECK(kept.get() == std::vector{7, 8, 9});
  CHECK(of_host.data() == stays.data() && index.to_vector()[1] == nullptr);
}

struct link {
  std::shared_ptr<link> next{};
};

struct chain {
  std::shared_ptr<link> head{};
  std::weak_ptr<link> tail{};
};

void last_owners_end_a_long_chain() {
  chain links{.head = std::make_shared<link>()};
  links.tail = links.head;
  for (int i = 0; i < 1000; ++i)
    links.head = std::make_shared<link>(link{links.head});
  gpu::resident kept(links);
  CHECK(!kept.get().tail.expired());
  on_device([&] { kept->head.reset(); });
  bool is_expired = false;
  on_device([&] { is_expired = kept->tail.expired(); });
  CHECK(is_expired && kept.get().tail.expired() && !links.tail.expired());
}

void a_destroyed_resident_owns_nothing() {
  gpu::resident survivor(chain{});
  {
    gpu::resident doomed(std::vector{std::make_shared<link>(), std::make_shared<link>()});
    on_device([&] {
      survivor->head = doomed->front();
      survivor->tail = doomed->back();
    });
  }
  long owners = 0;
  bool is_expired = false;
  on_device([&] {
    owners = survivor->head.use_count();
    is_expired = survivor->tail.expired();
  });
  CHECK(owners == 1 && is_expired);
}

int ends_anywhere = 0;

struct mortal {
  explicit mortal(int* counter, std::shared_ptr<mortal> successor = {})
      : ends(counter), next(std::move(successor)) {}
  mortal(const mortal&) = delete;
  mortal& operator=(const mortal&) = delete;
  virtual ~mortal() {
    ++*ends;
    ++ends_anywhere;
  }

  int* ends;
  std::shared_ptr<mortal> next;
};

struct family {
  int ends = 0;
  std::shared_ptr<mortal> first{};
  std::shared_ptr<mortal> again{};
  std::shared_ptr<mortal> made_by_new{};
};

void last_owners_run_destructors() {
  family original;
  original.first = std::make_shared<mortal>(&original.ends, std::make_shared<mortal>(&original.ends));
  original.again = original.first;
  original.made_by_new = std::make_unique<mortal>(&original.ends);
  gpu::resident kept(original);
  on_device([&] { kept->first.reset(); });
  CHECK_EQ(ends_anywhere, 0);
  on_device([&] { kept->again.reset(); });
  CHECK_EQ(ends_anywhere, 2);
  const family copy = kept.get();
  CHECK(copy.ends == 2 && copy.made_by_new.use_count() == 1 && copy.made_by_new->ends == &copy.ends);
  on_device([&] { kept->made_by_new.reset(); });
  CHECK(kept.get().ends == 3 && original.ends == 0 && original.first.use_count() == 2);
}

struct logged {
  logged() = default;
  logged(const logged&) = delete;
  logged& operator=(const logged&) = delete;
  ~logged() { std::remove("no such file"); }

  int value = 1;
};

void a_destructor_that_cannot_run_is_an_error() {
  gpu::resident kept(std::vector{std::make_shared<logged>(), std::make_shared<logged>()});
  CHECK_THROWS(gpu::marshal_error, "logged, whose destructor did not run",
               on_device([&] { kept->pop_back(); }));
  CHECK_EQ(kept.get().size(), 1);
}

} // namespace

int main() {
  writes_through_a_buffer_are_seen();
  a_replay_knows_of_later_residents();
  writes_through_the_host_are_seen();
  storage_keeps_its_address();
  views_stay_views();
  pointers_follow_storage_into_a_resident();
  last_owners_end_a_long_chain();
  a_destroyed_resident_owns_nothing();
  last_owners_run_destructors();
  a_destructor_that_cannot_run_is_an_error();
}
