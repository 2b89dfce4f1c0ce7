// What the runtime parses: modules, PTX and settings.
#include "base/settings.hpp"
#include "cuda/ptx/calls.hpp"
#include "cuda/ptx/variant.hpp"
#include "format/encoding.hpp"

#include <gtest/gtest.h>

namespace {

using namespace kernelc::detail;
using testing::IsSubstring;

format::module sample() {
  format::module module;
  module.types.emplace_back().size = 4;
  format::kernel& kernel = module.kernels.emplace_back();
  kernel.name = "ns::k<float>";
  kernel.arguments_size = 8;
  kernel.parameters.push_back({"n", 0, 4, 0, 0});
  format::target& target = module.targets.emplace_back();
  target.ptx = ".version 7.8\n";
  target.cubin = std::string("\0\1", 2);
  format::compiled_kernel& code = target.kernels.emplace_back();
  code.accesses.resize(2);
  code.accesses[1].offset = -16;
  code.entries.emplace_back();
  return module;
}

std::string problem_of(std::string_view bytes) {
  std::string problem;
  return format::decode(bytes, problem) ? "none" : problem;
}

TEST(Encoding, RoundTripsWithPtxAsText) {
  const std::string bytes = format::encode(sample());
  EXPECT_NE(bytes.find(".version 7.8\n"), std::string::npos);
  std::string problem;
  const format::module module = format::decode(bytes, problem).value();
  EXPECT_EQ(module.targets.at(0).kernels.at(0).accesses.at(1).offset, -16);
  EXPECT_EQ(module.targets.at(0).cubin.size(), 2U);
  EXPECT_EQ(format::encode(module), bytes);
}

TEST(Encoding, NamesWhatIsWrong) {
  const std::string bytes = format::encode(sample());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_PRED_FORMAT2(IsSubstring, "truncated", problem_of(bytes.substr(0, at)));
    std::string changed = bytes;
    changed[at] ^= 0x10;
    EXPECT_PRED_FORMAT2(IsSubstring,
                        at / 4 == 1   ? "newer"
                        : at / 8 == 1 ? "it is"
                                      : "damaged",
                        problem_of(changed));
  }
  format::module module = sample();
  module.kernels[0].parameters[0].offset = 5;
  EXPECT_PRED_FORMAT2(IsSubstring, "'ns::k<float>' has a parameter out of range",
                      problem_of(format::encode(module)));
  module = sample();
  module.targets[0].kernels[0].entries[0].assumes.no_overlap = true;
  EXPECT_PRED_FORMAT2(IsSubstring, "has no general entry", problem_of(format::encode(module)));
}

constexpr std::string_view ptx = R"(.version 7.8
.file 1 "a \" .entry in_string() {}"
// .entry in_comment() {}
.visible .entry declared(.param .u32 a);
.visible .entry other() { mov.u32 %r9, %ntid.x; }
.visible .entry k(
  .param .u64 .ptr .global .align 16 k_param_0,
  .param .u32 k_param_1, /* ) */
  .param .align 8 .b8 k_param_2[24],
  .param .u8 k_param_3
)
{
  .reg .b16 %rs<2>;
  .reg .b32 %r<9>;
  .reg .b64 %rd<9>;
  ld.param.b64 %rd1, [k_param_0];
  ld.param.b32 %r1, [k_param_1];
  { ld.param.s32 %rd2, [k_param_1]; }
  ld.param.u32 %rd3, [k_param_1];
  ld.param.u16 %r2, [k_param_1+2];
  ld.param.s8 %rs1, [k_param_3];
  mov.u32 %r3, %ntid.y;
}
)";

TEST(Ptx, FindsEntriesAndTheirParameters) {
  const auto entries = cuda::ptx::outline(ptx).entries();
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_TRUE(entries[0].parameter_sizes.empty());
  EXPECT_EQ(entries[1].name, "k");
  EXPECT_EQ(entries[1].parameter_sizes, (std::vector<std::size_t>{8, 4, 24, 1}));
}

TEST(Ptx, ConstantsAreExtendedAsTheLoadsWould) {
  const auto variant =
      cuda::ptx::make_variant(ptx, "k", {{{1, 0xfffffffe}, {3, 0x80}}, kernelc::dim3{32, 8}, 256}).value();
  EXPECT_EQ(variant.replaced, 5U);
  for (const char* part :
       {"ld.param.b64 %rd1, [k_param_0];", "mov.b32 %r1, 0xfffffffe;",
        "{ mov.b64 %rd2, 0xfffffffffffffffe; }", "mov.b64 %rd3, 0xfffffffe;", "[k_param_1+2];",
        "mov.b16 %rs1, 0xff80;", "mov.u32 %r3, 8;", ".maxntid 256, 1, 1\n{"})
    EXPECT_PRED_FORMAT2(IsSubstring, part, variant.text);
  EXPECT_PRED_FORMAT2(IsSubstring, "mov.u32 %r9, %ntid.x;", variant.text);
  EXPECT_FALSE(cuda::ptx::make_variant(ptx, "in_comment", {}));
}

TEST(Ptx, CallsThatNeverReturnEndInAnExit) {
  EXPECT_EQ(cuda::ptx::without_noreturn(".func fail() .noreturn; .func work(); // .noreturn\n"
                                        "call.uni fail, (a); call.uni work; @p call fail; call (r), work;"),
            ".func fail() ; .func work(); // .noreturn\n"
            "call.uni fail, (a); exit; call.uni work; @p call fail; call (r), work;");
}

TEST(Settings, ParseWholeValuesOnly) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("64k"), 65536U);
  EXPECT_EQ(parse_size("3GiB"), std::size_t{3} << 30);
  for (const char* text :
       {"", "0", "-1", " 1", "1 ", "1T", "1.5G", "1Mx", "99999999999G", "99999999999999999999"})
    EXPECT_FALSE(parse_size(text)) << text;
  EXPECT_EQ(parse_device_choice("cuda:12").value().index, 12);
  for (const char* text :
       {"CPU", "cpu:0", "cuda:", "cuda:-0", "cuda:+1", "cuda:1x", "cuda0", "cuda:99999999999"})
    EXPECT_FALSE(parse_device_choice(text)) << text;
}

} // namespace
