#include "base/disk_cache.hpp"

#include <gtest/gtest.h>

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>
#include <vector>

namespace {

namespace fs = std::filesystem;
using kernelc::detail::disk_cache;

constexpr std::uint64_t block = 4096;

class cache_on_disk : public testing::Test {
protected:
  ~cache_on_disk() override { remove_all(root); }

  void let_an_hour_pass() const {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      last_write_time(entry.path(), entry.last_write_time() - std::chrono::hours(1));
  }

  const fs::path root = fs::temp_directory_path() / ("kernelc-disk-cache-" + std::to_string(getpid()));
  const fs::path folder = root / "two/levels";
  const disk_cache cache{folder, 3 * block};
};

TEST_F(cache_on_disk, gives_back_the_last_value) {
  EXPECT_EQ(cache.read("key"), std::nullopt);
  EXPECT_FALSE(exists(root));
  const std::string binary("a\0\nb", 4);
  EXPECT_TRUE(cache.write("key", "first"));
  EXPECT_TRUE(cache.write("key", binary));
  EXPECT_EQ(disk_cache(folder, block).read("key"), binary);
  EXPECT_EQ(cache.read("other"), std::nullopt);
}

TEST_F(cache_on_disk, misses_a_damaged_value) {
  cache.write("key", "value");
  const fs::path file = fs::directory_iterator(folder)->path();
  for (auto at = static_cast<std::streamoff>(file_size(file)); at-- != 0;) {
    std::fstream(file, std::ios::in | std::ios::out).seekp(at).put('?');
    EXPECT_EQ(cache.read("key"), std::nullopt);
    cache.write("key", "value");
    resize_file(file, static_cast<std::uintmax_t>(at));
    EXPECT_EQ(cache.read("key"), std::nullopt);
    cache.write("key", "value");
  }
  EXPECT_EQ(cache.read("key"), "value");
}

TEST_F(cache_on_disk, drops_what_was_used_least_recently_and_nothing_foreign) {
  for (const char* key : {"a", "b", "c"}) {
    cache.write(key, key);
    std::ofstream(folder / "notes") << std::string(4 * block, 'x');
    let_an_hour_pass();
  }
  cache.read("a");
  cache.write("d", "d");
  EXPECT_EQ(cache.read("b"), std::nullopt);
  for (const char* key : {"a", "c", "d"})
    EXPECT_EQ(cache.read(key), key);
  EXPECT_TRUE(exists(folder / "notes"));
  EXPECT_FALSE(cache.write("large", std::string(3 * block, 'x')));
}

TEST_F(cache_on_disk, does_without_a_usable_folder) {
  cache.write("key", "value");
  std::ofstream(root / "file") << "x";
  permissions(folder, fs::perms::others_write, fs::perm_options::add);
  for (const fs::path& place : {fs::path(), root / "file/below", folder}) {
    const disk_cache unusable(place, block);
    EXPECT_FALSE(unusable.write("key", "value"));
    EXPECT_EQ(unusable.read("key"), std::nullopt);
    EXPECT_THROW(disk_cache::locked_folder(unusable, "key"), fs::filesystem_error);
  }
}

TEST_F(cache_on_disk, keeps_a_folder_while_it_is_locked) {
  fs::path file;
  {
    const disk_cache::locked_folder entry(cache, "key");
    file = entry.path() / "large";
    std::ofstream(file) << std::string(4 * block, 'x');
    cache.trim();
    EXPECT_TRUE(exists(file));
  }
  cache.trim();
  EXPECT_TRUE(is_empty(folder));
}

TEST_F(cache_on_disk, lets_one_at_a_time_into_a_folder_that_others_remove) {
  const disk_cache tiny(folder, 1);
  std::atomic<int> inside = 0;
  std::vector<std::jthread> users;
  for (int user = 0; user < 4; ++user)
    users.emplace_back([&] {
      for (int round = 0; round < 50; ++round) {
        tiny.trim();
        const disk_cache::locked_folder entry(tiny, "key");
        EXPECT_EQ(++inside, 1);
        std::ofstream(entry.path() / "file") << "x";
        std::this_thread::yield();
        EXPECT_TRUE(exists(entry.path() / "file"));
        --inside;
      }
    });
}

} // namespace
