// The loads of the parameters become constants in the PTX text, from which the driver's JIT compiler unrolls
// loops, folds strides and replaces divisions. Only integers change, and the PTX fixes the rounding of each
// floating-point operation, so results keep every bit.
#include "cuda/ptx/variant.hpp"

#include "cuda/ptx/lexer.hpp"

#include <array>
#include <utility>

namespace kernelc::detail::cuda::ptx {
namespace {

using std::string_view;

/// Turns loads of parameters and reads of the block's extents into moves of constants.
class body_rewriter {
public:
  body_rewriter(const entry& source, const assumptions& assumed) : entry_(source), assumed_(assumed) {}

  void append_to(variant& result) {
    lexer tokens(entry_.body);
    const char* copied = entry_.body.data();
    for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (token != ".reg" && token != "mov.u32" && !token.starts_with("ld.param."))
        continue;
      operands following;
      lexer ahead = tokens;
      std::ranges::generate(following, [&] { return ahead.next(); });
      if (token == ".reg") {
        declare(following);
        continue;
      }
      const std::optional<std::string> move =
          token == "mov.u32" ? block_extent(following) : parameter(token, following);
      if (!move)
        continue;
      result.text.append(copied, token.data()).append(*move);
      ++result.replaced;
      while (token != ";")
        token = tokens.next();
      copied = token.data();
    }
    result.text.append(copied, end_of(entry_.body));
  }

private:
  using operands = std::array<string_view, 6>;

  /// `.reg .b32 %r<9>;`
  void declare(const operands& words) {
    if (words[0].starts_with('.') && words[2] == "<")
      register_bits_[words[1]] = words[0].starts_with(".f") ? 0 : bits_of(words[0].substr(1));
  }

  /// `mov.u32 %r1, %ntid.x;`
  std::optional<std::string> block_extent(const operands& words) const {
    if (!assumed_.block || words[1] != "," || words[3] != ";")
      return std::nullopt;
    const dim3 block = *assumed_.block;
    for (const auto& [name, extent] :
         {std::pair{"%ntid.x", block.x}, {"%ntid.y", block.y}, {"%ntid.z", block.z}}) {
      if (words[2] == name)
        return "mov.u32 " + std::string(words[0]) + ", " + std::to_string(extent);
    }
    return std::nullopt;
  }

  /// `ld.param.s32 %rd1, [name];`, which extends the value if the register is wider than the type.
  std::optional<std::string> parameter(string_view opcode, const operands& words) const {
    if (words[1] != "," || words[2] != "[" || words[4] != "]" || words[5] != ";")
      return std::nullopt;
    const auto index = static_cast<std::size_t>(std::ranges::find(entry_.parameter_names, words[3]) -
                                                entry_.parameter_names.begin());
    const auto known = assumed_.parameters.find(index);
    const auto declared = register_bits_.find(without_number(words[0]));
    if (index == entry_.parameter_names.size() || known == assumed_.parameters.end() ||
        declared == register_bits_.end())
      return std::nullopt;
    const string_view type = opcode.substr(string_view("ld.param.").size());
    const std::size_t loaded = bits_of(type);
    const std::size_t held = declared->second;
    if (loaded == 0 || type.front() == 'f' || loaded / 8 > entry_.parameter_sizes[index] || held < loaded ||
        held < 16 || held > 64)
      return std::nullopt;
    std::uint64_t value = known->second << (64 - loaded);
    value = type.front() == 's'
                ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value) >> (64 - loaded))
                : value >> (64 - loaded);
    value &= ~std::uint64_t{0} >> (64 - held);
    std::array<char, 16> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
    return "mov.b" + std::to_string(held) + " " + std::string(words[0]) + ", 0x" +
           std::string(digits.data(), end);
  }

  const entry& entry_;
  const assumptions& assumed_;
  std::map<string_view, std::size_t> register_bits_;
};

/// What follows the parameters in the entry's head.
string_view directives_of(const entry& item) {
  const std::optional<const char*> closing = find_token(item.head, ")");
  return {closing ? *closing + 1 : end_of(item.name), end_of(item.head)};
}

std::string bounded_head(const entry& item, const assumptions& assumed) {
  const string_view own = directives_of(item);
  const bool has_bound =
      any_token(own, [](string_view word) { return word == ".maxntid" || word == ".reqntid"; });
  if (assumed.max_threads == 0 || (has_bound && assumed.min_blocks == 0))
    return std::string(item.head);
  std::string head(item.head.data(), has_bound ? own.data() : end_of(own));
  head += "\n.maxntid " + std::to_string(assumed.max_threads) + ", 1, 1\n";
  if (assumed.min_blocks != 0)
    head += ".minnctapersm " + std::to_string(assumed.min_blocks) + "\n";
  return head;
}

} // namespace

std::optional<variant> make_variant(string_view text, string_view name, const assumptions& assumed) {
  const outline module(text);
  const entry* chosen = module.find(name);
  if (chosen == nullptr)
    return std::nullopt;
  variant result{std::string(text.data(), chosen->head.data()) + bounded_head(*chosen, assumed)};
  body_rewriter(*chosen, assumed).append_to(result);
  result.text.append(end_of(chosen->body), end_of(text));
  return result;
}

bool has_fixed_resources(const entry& item) {
  // A warp that asks for registers waits until others have given up so many.
  return any_token(directives_of(item),
                   [](string_view word) { return word.starts_with('.') && word != ".maxntid"; }) ||
         any_token(item.body, [](string_view word) { return word.starts_with("setmaxnreg."); });
}

} // namespace kernelc::detail::cuda::ptx
