// Each register is one of three things:
//
//   constant  made once, from numbers alone: folded in every variant
//   varying   whichever instruction sets it, it depends on memory or on the thread: folded in none
//   doubtful  all else, such as an integer parameter, a loop's counter, or a sum that starts at zero
//
// A doubtful operand is combined with a zero that the JIT compiler cannot see, which costs one instruction.
// Functions are not told apart, so registers with the same name count as one. That only makes more of them
// doubtful.
#include "cuda/ptx/approximations.hpp"

#include "cuda/ptx/lexer.hpp"

#include <initializer_list>
#include <unordered_map>
#include <utility>
#include <vector>

namespace kernelc::detail::cuda::ptx {
namespace {

using std::string_view;

bool has_part(string_view opcode, string_view part) { return opcode.find(part) != string_view::npos; }

bool is_one_of(string_view word, std::initializer_list<string_view> names) {
  return std::ranges::find(names, first_part(word)) != names.end();
}

bool is_approximation(string_view opcode) {
  return is_one_of(opcode, {"ex2", "lg2", "sin", "cos", "sqrt", "rsqrt", "rcp", "div"}) &&
         (has_part(opcode, ".approx") || has_part(opcode, ".full")) && opcode.ends_with(".f32");
}

bool is_literal(string_view word) { return word.front() >= '0' && word.front() <= '9'; }

bool is_name(string_view word) {
  return word.size() > 1
             ? !is_literal(word) && word.front() != '.' && word.front() != '"'
             : (word.front() >= 'a' && word.front() <= 'z') || (word.front() >= 'A' && word.front() <= 'Z');
}

struct instruction {
  string_view guard; ///< Such as `@!%p1 `, or empty.
  string_view opcode;
  std::vector<string_view> results;
  std::vector<string_view> sources; ///< The names among them.
  const char* operand = nullptr;    ///< Where the last operand starts, unless that is the first.
  const char* end = nullptr;        ///< At the semicolon.
};

/// Reads the operands. False if there is no semicolon.
bool read_operands(lexer& tokens, instruction& result) {
  std::size_t depth = 0;
  for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ";") {
      result.end = token.data();
      return true;
    }
    if (token == "{" || token == "(")
      ++depth;
    else if (depth != 0 && (token == "}" || token == ")"))
      --depth;
    else if ((result.operand == nullptr && token == "[") || (token == "," && depth == 0))
      result.operand = end_of(token);
    else if (is_name(token))
      (result.operand == nullptr ? result.results : result.sources).push_back(token);
  }
  return false;
}

/// All that have results, and some others.
std::vector<instruction> instructions_in(string_view text) {
  std::vector<instruction> found;
  lexer tokens(text);
  const char* guard = nullptr;
  for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "@") {
      guard = token.data();
    } else if (token == ";") {
      guard = nullptr;
    } else if (token.front() >= 'a' && token.front() <= 'z' && has_part(token, ".")) {
      instruction next{{guard != nullptr ? guard : token.data(), token.data()}, token, {}, {}};
      guard = nullptr;
      if (read_operands(tokens, next) && !is_one_of(token, {"bra", "brx", "bar", "barrier", "nanosleep"}))
        found.push_back(std::move(next));
    }
  }
  return found;
}

/// The approximations, with only their last operands as sources: a division is a product with the reciprocal
/// of that.
std::vector<instruction> approximations_in(const std::vector<instruction>& code) {
  std::vector<instruction> found;
  for (const instruction& each : code) {
    if (is_approximation(each.opcode))
      std::erase_if(found.emplace_back(each).sources,
                    [&](string_view name) { return name.data() < each.operand; });
  }
  return found;
}

class register_facts {
public:
  explicit register_facts(const std::vector<instruction>& code) {
    for (const instruction& each : code) {
      for (const string_view result : each.results) {
        ++registers_[result].definitions;
        registers_[result].is_accumulator |= is_one_of(each.opcode, {"mma", "wgmma"});
      }
    }
    // All start as varying and none as constant, so a loop that only passes on varying values stays so.
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const instruction& each : code) {
        const bool varies = gives_varying(each);
        const bool is_constant = gives_constant(each);
        for (const string_view result : each.results) {
          facts& known = registers_[result];
          const facts before = known;
          known.varies = known.varies && (varies || known.is_accumulator);
          known.is_constant = known.definitions == 1 && is_constant && !known.is_accumulator;
          has_changed = has_changed || known != before;
        }
      }
    }
  }

  bool has_constant_sources(const instruction& each) const {
    return std::ranges::all_of(each.sources, [&](string_view name) {
      const auto found = registers_.find(name);
      return found != registers_.end() && found->second.is_constant;
    });
  }

  bool has_varying_source(const instruction& each) const {
    return std::ranges::any_of(each.sources, [&](string_view name) { return varies(name); });
  }

private:
  struct facts {
    unsigned definitions = 0;
    bool is_accumulator = false; ///< Of a matrix product, which updates it in place.
    bool varies = true;
    bool is_constant = false;

    bool operator==(const facts&) const = default;
  };

  bool varies(string_view name) const {
    const auto found = registers_.find(name);
    return found != registers_.end() ? found->second.varies : is_one_of(name, {"%tid", "%ctaid", "%laneid"});
  }

  bool gives_constant(const instruction& each) const {
    return each.guard.empty() && !is_one_of(each.opcode, {"ld", "atom", "shfl", "activemask", "vote"}) &&
           has_constant_sources(each);
  }

  bool gives_varying(const instruction& each) const {
    const auto is_varying = [&](string_view name) { return varies(name); };
    // A parameter may become a constant, and a thread's own memory may be optimised away.
    if (is_one_of(each.opcode, {"ld", "ldu", "ldmatrix", "atom", "tex"}))
      return !has_part(each.opcode, ".param") && !has_part(each.opcode, ".local");
    // A constant condition picks either value, and the other may be a number.
    if (is_one_of(each.opcode, {"selp", "slct"}))
      return each.sources.size() == 3 && varies(each.sources[0]) && varies(each.sources[1]);
    if (is_one_of(each.opcode, {"shfl"}))
      return !each.sources.empty() && varies(each.sources[0]);
    if (is_one_of(each.opcode, {"mad"}) && each.sources.size() == 3 && varies(each.sources[2]))
      return true;
    // With integers, one operand may decide the result, as a factor of zero does.
    const bool is_floating =
        has_part(each.opcode, ".f32") || has_part(each.opcode, ".f64") || has_part(each.opcode, "f16");
    if (is_floating || is_one_of(each.opcode, {"add", "sub", "xor"}))
      return has_varying_source(each);
    return !each.sources.empty() && std::ranges::all_of(each.sources, is_varying);
  }

  std::unordered_map<string_view, facts> registers_;
};

/// No grid has 2^31 blocks along x.
std::string pinned(const instruction& each) {
  const string_view operand(each.operand, each.end);
  const string_view before_operand(each.guard.data(), each.operand);
  return std::string("{ .reg .b32 %pinned; mov.u32 %pinned, %nctaid.x; shr.u32 %pinned, %pinned, 31; "
                     "xor.b32 %pinned, %pinned,")
      .append(operand)
      .append("; ")
      .append(before_operand)
      .append(" %pinned; }");
}

} // namespace

std::string pin_approximations(std::string text) {
  if (!any_token(text, is_approximation))
    return text;
  const std::vector<instruction> code = instructions_in(text);
  const register_facts facts(code);
  std::string result;
  const char* copied = text.data();
  for (const instruction& each : approximations_in(code)) {
    if (facts.has_constant_sources(each) || facts.has_varying_source(each))
      continue;
    result.append(copied, each.guard.data()).append(pinned(each));
    copied = each.end + 1;
  }
  return result.append(copied, end_of(text));
}

bool approximates_constants(string_view text) {
  const std::vector<instruction> code = instructions_in(text);
  const register_facts facts(code);
  return std::ranges::any_of(approximations_in(code),
                             [&](const instruction& each) { return facts.has_constant_sources(each); });
}

} // namespace kernelc::detail::cuda::ptx
