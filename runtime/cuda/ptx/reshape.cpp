// Along each axis, a thread's position in the whole grid stays the same. From that, the entry first computes
// the block and the thread that it would have been, and then reads those in place of the special registers:
//
//     position = real block * real extent + real thread
//     block    = position / extent           thread = position % extent
//     if (block >= blocks) return
#include "cuda/ptx/reshape.hpp"

#include "base/limits.hpp"
#include "cuda/ptx/lexer.hpp"
#include "cuda/ptx/outline.hpp"
#include "cuda/ptx/variant.hpp"

#include <array>
#include <map>
#include <set>
#include <utility>

namespace kernelc::detail::cuda::ptx {
namespace {

using std::string_view;

/// Instructions that involve one thread alone, by the first part of their names. `atom` and the loads may
/// still be part of a wait.
bool is_solitary(string_view opcode) {
  static constexpr auto names = std::to_array<string_view>(
      {"abs",  "add",   "addc",     "and",  "atom",  "bfe",      "bfi",      "bfind", "bmsk",  "bra",
       "brev", "brx",   "call",     "clz",  "cnot",  "copysign", "cos",      "cvt",   "cvta",  "div",
       "dp2a", "dp4a",  "ex2",      "exit", "fma",   "fns",      "isspacep", "ld",    "lg2",   "lop3",
       "mad",  "mad24", "madc",     "max",  "min",   "mov",      "mul",      "mul24", "neg",   "not",
       "or",   "popc",  "prefetch", "prmt", "rcp",   "red",      "rem",      "ret",   "rsqrt", "sad",
       "selp", "set",   "setp",     "shf",  "shl",   "shr",      "sin",      "slct",  "sqrt",  "st",
       "sub",  "subc",  "szext",    "tanh", "testp", "trap",     "xor"});
  return std::ranges::binary_search(names, first_part(opcode));
}

bool is_index_register(string_view word) {
  const string_view base = first_part(word);
  const string_view axis = word.substr(base.size());
  return (base == "%tid" || base == "%ntid" || base == "%ctaid" || base == "%nctaid") &&
         (axis == ".x" || axis == ".y" || axis == ".z");
}

/// Looks at each instruction of some functions, and at each register that it names.
class independence_check {
public:
  /// `may_read_indices` is false for code whose reads of them would not be rewritten.
  bool passes(string_view code, bool may_read_indices) {
    lexer tokens(code);
    for (string_view token = tokens.next(), previous; !token.empty();
         previous = std::exchange(token, tokens.next())) {
      if (token.find(".shared") != string_view::npos || token.find(".volatile") != string_view::npos)
        return false;
      is_guarded_ = token == "@" || (is_guarded_ && token != ";");
      if (token == ".reg") {
        declare(tokens);
      } else if (is_index_register(token)) {
        if (!may_read_indices)
          return false;
      } else if (token.front() == '%') {
        if (!declared_.contains(without_number(token)) || atomic_results_.contains(token))
          return false;
        mentioned_.insert(token);
      } else if (is_opcode(token, previous) && !passes_instruction(token, tokens)) {
        return false;
      }
    }
    return true;
  }

private:
  void declare(lexer& tokens) {
    for (string_view word = tokens.next(); !word.empty() && word != ";"; word = tokens.next())
      declared_.insert(without_number(word));
  }

  /// Every opcode has a dot, but for a few. Any other word with one is a vector's element or a number.
  static bool is_opcode(string_view word, string_view previous) {
    const bool has_dot = word.find('.') != string_view::npos && word.front() >= 'a' && word.front() <= 'z';
    return has_dot && previous != ",";
  }

  /// A thread that never sees what others have written meanwhile cannot be waiting for them.
  bool passes_instruction(string_view opcode, lexer& tokens) {
    // What has a block's scope relies on which threads share one.
    if (!is_solitary(opcode) || opcode.find(".cta") != string_view::npos)
      return false;
    // So does the promise that a whole warp goes the same way.
    if (opcode.ends_with(".uni") && (is_guarded_ || opcode.starts_with("brx.")))
      return false;
    if (opcode.starts_with("atom.")) {
      const string_view result = tokens.next();
      atomic_results_.insert(result);
      return result.starts_with('%') && !mentioned_.contains(result);
    }
    return !opcode.starts_with("ld.") ||
           std::ranges::none_of(std::array{".relaxed", ".acquire", ".cv", ".cg"},
                                [&](string_view part) { return opcode.find(part) != string_view::npos; });
  }

  bool is_guarded_ = false; ///< The present instruction has a predicate.
  std::set<string_view> declared_;
  std::set<string_view> mentioned_;
  std::set<string_view> atomic_results_;
};

struct axis {
  char name;
  unsigned dim3::* extent;
};
constexpr std::array<axis, 3> axes{{{'x', &dim3::x}, {'y', &dim3::y}, {'z', &dim3::z}}};

/// With `@` for the axis, `S` for the block's extent that is seen, `R` for the real one and `Q` for S / R.
constexpr string_view common_part = R"(
.reg .b32 %seen_tid_@, %seen_ntid_@, %seen_ctaid_@, %seen_nctaid_@, %real_tid_@, %real_ctaid_@;
.reg .pred %seen_none_@;
mov.u32 %real_tid_@, %tid.@;
mov.u32 %real_ctaid_@, %ctaid.@;
mov.u32 %seen_ntid_@, S;
ld.param.u32 %seen_nctaid_@, [__kernelc_seen_grid_@];
)";
/// A real block is then part of one that is seen, so the JIT compiler knows that its threads agree on that.
constexpr string_view splitting_part = R"(div.u32 %seen_ctaid_@, %real_ctaid_@, Q;
rem.u32 %seen_tid_@, %real_ctaid_@, Q;
mad.lo.u32 %seen_tid_@, %seen_tid_@, R, %real_tid_@;
)";
constexpr string_view general_part = R"(mad.lo.u32 %seen_tid_@, %real_ctaid_@, R, %real_tid_@;
div.u32 %seen_ctaid_@, %seen_tid_@, S;
rem.u32 %seen_tid_@, %seen_tid_@, S;
setp.ge.u32 %seen_none_@, %seen_ctaid_@, %seen_nctaid_@;
)";

std::string prologue_for(char name, unsigned seen, unsigned real) {
  const bool splits = seen % real == 0;
  const std::map<char, std::string> fields{{'@', {name}},
                                           {'S', std::to_string(seen)},
                                           {'R', std::to_string(real)},
                                           {'Q', std::to_string(seen / real)}};
  const std::string pattern = std::string(common_part).append(splits ? splitting_part : general_part);
  std::string text;
  for (const char letter : pattern)
    text += fields.contains(letter) ? fields.at(letter) : std::string(1, letter);
  return splits ? text : text + "@%seen_none_" + name + " ret;\n";
}

std::string head_with_grid(const entry& item) {
  const char* end = find_token(item.head, ")").value_or(end_of(item.head));
  std::string head(item.head.data(), end);
  for (const axis along : axes) {
    head += along.name == 'x' && item.parameter_names.empty() ? "" : ", ";
    head += std::string(".param .u32 __kernelc_seen_grid_") + along.name;
  }
  return head.append(end, end_of(item.head));
}

} // namespace

bool has_independent_threads(string_view text, string_view name) {
  const outline module(text);
  const entry* item = module.find(name);
  return item != nullptr && module.entries().size() == 1 && !has_fixed_resources(*item) &&
         independence_check().passes(item->body, true) &&
         independence_check().passes({text.data(), item->head.data()}, false) &&
         independence_check().passes({end_of(item->body), end_of(text)}, false);
}

std::string reshape_blocks(string_view text, string_view name, dim3 seen, dim3 real) {
  const outline module(text);
  const entry& item = *module.find(name);
  std::string result = std::string(text.data(), item.head.data()) + head_with_grid(item) + "{";
  std::string changed;
  for (const axis along : axes) {
    if (seen.*along.extent == real.*along.extent)
      continue;
    changed += along.name;
    result += prologue_for(along.name, seen.*along.extent, real.*along.extent);
  }
  const char* copied = item.body.data() + 1;
  lexer tokens(item.body);
  for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (!is_index_register(token) || changed.find(token.back()) == std::string::npos)
      continue;
    result.append(copied, token.data()).append("%seen_").append(token.substr(1, token.size() - 3));
    result += {'_', token.back()};
    copied = end_of(token);
  }
  return result.append(copied, end_of(text));
}

std::optional<config> reshaped(const config& seen, dim3 real) noexcept {
  config result = seen;
  result.block = real;
  for (const axis along : axes) {
    const std::uint64_t threads = std::uint64_t{seen.grid.*along.extent} * (seen.block.*along.extent);
    const std::uint64_t blocks = (threads + real.*along.extent - 1) / (real.*along.extent);
    if (threads >= std::uint64_t{1} << 31 || blocks > largest_grid.*along.extent)
      return std::nullopt;
    result.grid.*along.extent = static_cast<unsigned>(blocks);
  }
  return result;
}

} // namespace kernelc::detail::cuda::ptx
