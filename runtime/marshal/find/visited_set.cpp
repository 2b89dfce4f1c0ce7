#include "marshal/find/visited_set.hpp"

#include <algorithm>
#include <bit>

namespace kernelc::detail {

void visited_set::clear() {
  entries_.clear();
  buckets_.clear();
  covered_.clear();
}

index& visited_set::bucket_for(const key& wanted) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  // Objects of one page stay close in the table, as they are in the walk, which saves cache misses.
  constexpr unsigned page_bits = 12;
  const std::uint64_t page =
      ((wanted.start >> page_bits) + address_of(wanted.type) + wanted.count) * golden_ratio;
  const std::size_t mask = buckets_.size() - 1;
  std::size_t position = (page >> 32) + (wanted.start >> 3);
  for (std::size_t step = 1;; position += step++) {
    index& bucket = buckets_[position & mask];
    if (bucket == none || entries_[bucket].what == wanted)
      return bucket;
  }
}

void visited_set::rehash() {
  buckets_.assign(std::bit_ceil(entries_.size()) * 8, none);
  for (index i = 0; i < entries_.size(); ++i)
    bucket_for(entries_[i].what) = i;
}

index& visited_set::operator[](const key& wanted) {
  constexpr std::size_t few = 16;
  if (entries_.size() < few) {
    for (entry& known : entries_)
      if (known.what == wanted)
        return known.value;
    return entries_.emplace_back(entry{wanted}).value;
  }
  if (entries_.size() * 2 > buckets_.size())
    rehash();
  index& bucket = bucket_for(wanted);
  if (bucket == none) {
    entries_.push_back({wanted});
    bucket = static_cast<index>(entries_.size() - 1);
  }
  return entries_[bucket].value;
}

void visited_set::cover(const type_table& type, bool is_const, address_range elements,
                        std::vector<address_range>& fresh) {
  std::map<address, address>& ends = covered_[{&type, is_const, elements.begin % type.size}];
  fresh.clear();
  auto next = ends.upper_bound(elements.begin);
  if (next != ends.begin() && std::prev(next)->second >= elements.begin)
    --next;
  address_range joined = elements;
  address done = elements.begin;
  for (; next != ends.end() && next->first <= elements.end; next = ends.erase(next)) {
    if (done < next->first)
      fresh.push_back({done, next->first});
    done = next->second;
    joined = {std::min(joined.begin, next->first), std::max(joined.end, next->second)};
  }
  if (done < elements.end)
    fresh.push_back({done, elements.end});
  ends.emplace(joined.begin, joined.end);
}

} // namespace kernelc::detail
