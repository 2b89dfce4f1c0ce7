// The decisions of tuning, on made-up times, and the PTX of its candidates.
#include "cuda/ptx/approximations.hpp"
#include "cuda/ptx/reshape.hpp"
#include "cuda/ptx/rounding.hpp"
#include "cuda/ptx/variant.hpp"
#include "cuda/ptx/version.hpp"
#include "cuda/tuning/contest.hpp"
#include "cuda/tuning/recipe.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <functional>

namespace {

using namespace kernelc;
using namespace detail::cuda;
using testing::IsNotSubstring;
using testing::IsSubstring;
namespace format = detail::format;

/// The holder's time for the launch with this number.
using work_pattern = std::function<double(int launch, std::minstd_rand&)>;

struct outcome {
  std::size_t winner = 0;
  int launches = 0;
  double speed = 0; ///< Of all those launches, against the holder alone.
};

/// `slowness` is each runner's time as a multiple of the holder's. A time arrives `lag` launches late.
outcome hold_contest(const std::vector<double>& slowness, const work_pattern& work, unsigned seed,
                     int lag = 1) {
  struct timed {
    int launch;
    std::size_t runner;
    double seconds;
  };
  contest race(slowness.size() - 1, seed);
  trial_budget budget;
  std::minstd_rand random(seed + 1000);
  std::deque<timed> running;
  double plain = 0;
  double spent = 0;
  int launch = 0;
  for (; !race.winner(); ++launch) {
    for (; !running.empty() && running.front().launch + lag <= launch; running.pop_front())
      race.record(running.front().runner, running.front().seconds, budget);
    budget.earn(1);
    const std::optional<std::size_t> runner = race.next(budget);
    const double seconds = work(launch, random);
    plain += seconds;
    spent += seconds * slowness[runner.value_or(0)];
    if (runner)
      running.push_back({launch, *runner, seconds * slowness[*runner]});
    EXPECT_LE(running.size(), contest::max_awaited);
  }
  return {*race.winner(), launch, plain / spent};
}

double between(double low, double high, std::minstd_rand& random) {
  return std::uniform_real_distribution(low, high)(random);
}

double steady(int, std::minstd_rand& random) { return 1e-3 * between(1, 1.004, random); }

const std::pair<const char*, work_pattern> varying_work[] = {
    {"alternating", [](int launch, auto&) { return launch % 2 == 0 ? 1e-3 : 5e-3; }},
    {"a cycle as long as a round", [](int launch, auto&) { return 1e-3 * (1 + launch % 7); }},
    {"shrinking", [](int launch, auto&) { return 1.0 / (100 + launch); }},
    {"growing", [](int launch, auto&) { return 1e-5 * (100 + launch); }},
    {"other streams", [](int, auto& random) { return 1e-3 * between(1, 3, random); }}};

TEST(Contest, FindsTheFastestSoonWhenTimesAreSteady) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const outcome result = hold_contest({1, 1.2, 0.95, 0.98, 1.01}, steady, seed);
    EXPECT_EQ(result.winner, 2U);
    EXPECT_LE(result.launches, 60);
    EXPECT_EQ(hold_contest({1, 1, 0.999, 1.1}, steady, seed).winner, 0U);
    EXPECT_EQ(hold_contest({1, 1.2, 0.95}, steady, seed, 1000).winner, 2U);
  }
}

TEST(Contest, TrialsCostLittle) {
  for (const int lag : {1, 100}) {
    EXPECT_GE(hold_contest({1, 1.5, 1.3, 1.2, 1.1}, steady, 1, lag).speed, 0.95);
    EXPECT_GE(hold_contest({1, 3.1, 1.5, 1, 1}, steady, 1, lag).speed, 0.9);
  }
}

TEST(Contest, VaryingWorkHardlyEverMakesASlowerRunnerWin) {
  for (const auto& [name, work] : varying_work) {
    int fooled = 0;
    for (unsigned seed = 1; seed <= 100; ++seed)
      fooled += hold_contest({1, 1.05, 1.05, 1.1, 1.2}, work, seed).winner != 0 ? 1 : 0;
    EXPECT_LE(fooled, 2) << name;
  }
}

TEST(Contest, VaryingWorkSeldomHidesALargeGain) {
  for (const auto& [name, work] : varying_work) {
    int found = 0;
    for (unsigned seed = 1; seed <= 100; ++seed)
      found += hold_contest({1, 1.1, 0.5}, work, seed).winner == 2 ? 1 : 0;
    EXPECT_GE(found, 60) << name;
  }
}

const device_properties gpu{.name = "",
                            .kind = device_kind::cuda,
                            .compute_major = 9,
                            .compute_minor = 0,
                            .multiprocessors = 100,
                            .max_threads_per_block = 1024,
                            .max_threads_per_multiprocessor = 2048,
                            .registers_per_multiprocessor = 65536,
                            .max_shared_bytes = 0,
                            .l2_cache_bytes = 0,
                            .total_memory = 0};

/// Merged by four, tuned and general.
std::vector<format::entry> sample_entries() {
  std::vector<format::entry> entries(3);
  entries[0].kind = format::entry_kind::merged;
  entries[0].transform.divisor = 4;
  entries[1].kind = format::entry_kind::tuned;
  entries[0].assumes = entries[1].assumes = {true, true, {1}};
  return entries;
}

std::string listed(const std::vector<recipe>& recipes) {
  std::string text;
  for (const recipe& way : recipes)
    text += describe(way, sample_entries()) + "; ";
  return text;
}

TEST(Recipes, OnlyEntriesThatAreRightForTheLaunchAreOffered) {
  std::vector<format::entry> entries = sample_entries();
  const auto offered = [&](std::uint32_t chosen, config shape) {
    return listed(with_other_entries({.entry = chosen}, entries, entries[chosen], shape, gpu));
  };
  EXPECT_EQ(offered(1, {4000, 256}), "merged by 4, specialised; general, specialised; ");
  EXPECT_EQ(offered(1, {4000, 130}), "general, specialised; ");
  EXPECT_EQ(offered(1, {40, 256}), "general, specialised; ");
  EXPECT_EQ(offered(2, {4000, 256}), "");
  entries[0].assumes.aligned.push_back(2);
  entries[2].inputs.emplace_back();
  EXPECT_EQ(offered(1, {4000, 256}), "");
}

TEST(Recipes, BlocksHaveWholeWarpsAndFitTheGrid) {
  const auto offered = [](config shape) {
    std::vector<dim3> blocks;
    for (const recipe& way : with_other_blocks({}, shape, gpu))
      blocks.push_back(way.block.value());
    return blocks;
  };
  EXPECT_EQ(offered({32, 256}), (std::vector<dim3>{128, 64}));
  EXPECT_EQ(offered({9000, 256}), (std::vector<dim3>{128, 512}));
  EXPECT_EQ(offered({9000, 1}), (std::vector<dim3>{128}));
  EXPECT_EQ(offered({{90, 90}, {32, 8}}), (std::vector<dim3>{{32, 4}, {32, 16}, {128, 2}, {8, 32}}));
  EXPECT_EQ(offered({1, 32}), (std::vector<dim3>{}));
}

TEST(Recipes, BudgetsGoBothWaysButNotBeyondTheGrid) {
  const auto offered = [](config shape, register_use use) {
    std::vector<unsigned> blocks;
    for (const recipe& way : with_other_budgets({}, shape, use, gpu))
      blocks.push_back(way.min_blocks);
    return blocks;
  };
  EXPECT_EQ(offered({9000, 256}, {89, 2}), (std::vector<unsigned>{1, 3, 4}));
  EXPECT_EQ(offered({9000, 256}, {32, 8}), (std::vector<unsigned>{6, 4}));
  EXPECT_EQ(offered({200, 256}, {32, 8}), (std::vector<unsigned>{2, 1}));
}

TEST(Recipes, OnlyWhatWasWrittenIsReadBack) {
  const tuning_progress progress{{2, true, dim3{64, 2}, 5}, tuning_stage::registers};
  EXPECT_EQ(parse_progress(to_text(progress), 3).value().best, progress.best);
  EXPECT_EQ(parse_progress(to_text(tuning_progress{}), 1).value().best, recipe{});
  EXPECT_FALSE(parse_progress(to_text(progress), 2));
  for (const char* text :
       {"", "0 0 0 0 0 0 4 ", "0 0 64 64 1 0 0 ", "0 0 0 0 0 99 0 ", "-1 0 0 0 0 0 0 ", "0 2 0 0 0 0 0 "})
    EXPECT_FALSE(parse_progress(text, 3)) << text;
}

std::string module_with(const std::string& instructions, const std::string& directives = "") {
  return ".version 7.8\n.visible .entry k(.param .u32 n)" + directives +
         "{\n.reg .b32 %r<9>;\nmov.u32 %r1, %tid.x;\nmov.u32 %r2, %ctaid.y;\n" + instructions + "\nret;\n}\n";
}

TEST(Candidates, AnEntryComesWithOnlyWhatItUses) {
  const ptx::outline module(R"(.version 7.8
.extern .func (.param .b32 r) vprintf (.param .b64 a);
.func helper();
.global .align 4 .b8 inner[2] = {1, 2};
.global .align 8 .u64 outer[1] = {generic(inner)};
.shared .align 4 .b8 tile[64];
.func helper() { { mov.u64 %rd1, outer; } ret; }
.visible .entry first() { call.uni helper, (); }
.visible .entry second() { mov.u64 %rd1, tile; call.uni (r), vprintf, (a); }
)");
  const std::string first = module.extract("first");
  const std::string second = module.extract("second");
  for (const char* part :
       {".func helper();", "inner[2] = {1, 2};", "outer[1]", "outer; } ret; }", ".visible .entry first"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, part, first);
    EXPECT_PRED_FORMAT2(IsNotSubstring, part, second);
  }
  for (const char* part : {".extern .func (.param .b32 r) vprintf", "tile[64]", "second"}) {
    EXPECT_PRED_FORMAT2(IsNotSubstring, part, first);
    EXPECT_PRED_FORMAT2(IsSubstring, part, second);
  }
  EXPECT_TRUE(module.uses_constants("first"));
  EXPECT_FALSE(module.uses_constants("second"));
}

TEST(Candidates, ABudgetReplacesOnlyAPlainBound) {
  const std::string text =
      ptx::make_variant(module_with("", ".maxntid 512"), "k", {.max_threads = 64, .min_blocks = 3})
          .value()
          .text;
  EXPECT_PRED_FORMAT2(IsSubstring, ")\n.maxntid 64, 1, 1\n.minnctapersm 3\n{", text);
  for (const std::string own :
       {".maxntid 512 .minnctapersm 1", ".maxnreg 255", ".reqntid 128", ".explicitcluster"})
    EXPECT_TRUE(ptx::has_fixed_resources(ptx::outline(module_with("", own)).entries().at(0))) << own;
  EXPECT_TRUE(ptx::has_fixed_resources(
      ptx::outline(module_with("setmaxnreg.inc.sync.aligned.u32 232;")).entries().at(0)));
}

TEST(Candidates, OnlyIndependentThreadsChangeBlocks) {
  for (const char* fine : {"@%r1 ld.global.nc.v2.b32 {%r3, %r4}, [%r5];", "@%r1 bra done; bra.uni again;",
                           "atom.relaxed.gpu.global.add.f32 %r3, [%r4], %r5;"})
    EXPECT_TRUE(ptx::has_independent_threads(module_with(fine), "k")) << fine;
  for (const char* dependent :
       {"bar.sync 0;", "shfl.sync.down.b32 %r3, %r1, 1, 31, -1;", "activemask.b32 %r3;",
        "mov.u32 %r3, %laneid;", "mov.u32 %r3, %envreg1;", "mov.v4.u32 {%r3, %r4, %r5, %r6}, %tid;",
        "st.shared.b32 [%r3], %r1;", "ld.volatile.global.b32 %r3, [%r4];", "ld.acquire.gpu.b32 %r3, [%r4];",
        "fence.sc.gpu;", "atom.global.add.u32 %r3, [%r4], 0; setp.eq.u32 %r5, %r3, 0;",
        "atom.cta.global.add.u32 %r3, [%r4], 1;", "mma.sync.aligned.m8n8k4 %r3;",
        "ldu.global.b32 %r3, [%r4];", "@!%r1 bra.uni done;", "brx.idx.uni %r1, targets;",
        "ret; } .func f() { .reg .b32 %r<2>; mov.u32 %r1, %tid.x;"})
    EXPECT_FALSE(ptx::has_independent_threads(module_with(dependent), "k")) << dependent;
  EXPECT_FALSE(ptx::has_independent_threads(module_with("", ".reqntid 128"), "k"));
}

TEST(Candidates, ReshapedBlocksCoverTheGridThatIsSeen) {
  const std::string text = ptx::reshape_blocks(module_with(""), "k", {256, 1}, {96, 1});
  EXPECT_EQ(ptx::outline(text).entries().at(0).parameter_sizes.size(), 4U);
  for (const char* part : {"mov.u32 %r1, %seen_tid_x;", "mov.u32 %r2, %ctaid.y;", "@%seen_none_x ret;"})
    EXPECT_PRED_FORMAT2(IsSubstring, part, text);
  EXPECT_EQ(ptx::reshaped({{2, 5}, {256, 2}}, {96, 1}).value().grid, dim3(6, 10));
  EXPECT_FALSE(ptx::reshaped({{1, 40'000}, {32, 2}}, {64, 1}));
  EXPECT_FALSE(ptx::reshaped({1 << 23, 256}, 512));
}

TEST(Candidates, AVersionOfPtxNeedsItsDriver) {
  EXPECT_EQ(ptx::oldest_driver_for("// .version 1.0\n.version 7.8\n.target sm_90"), 11080);
  EXPECT_EQ(ptx::oldest_driver_for(".version 8.5"), 12050);
  EXPECT_EQ(ptx::oldest_driver_for(".version 8.7"), 12080);
  EXPECT_EQ(ptx::oldest_driver_for(".version 9.0"), 13000);
  EXPECT_EQ(ptx::oldest_driver_for(""), 0);
}

TEST(Candidates, OnlyOperandsThatSomeVariantCouldFoldArePinned) {
  const auto approximating = [](const std::string& setting) {
    return module_with(".reg .pred %p<2>; " + setting + " @!%p1 ex2.approx.ftz.f32 %r8, %r7;");
  };
  for (const char* doubtful :
       {"ld.param.b32 %r3, [n]; cvt.rn.f32.s32 %r7, %r3;", "mov.u32 %r3, %ntid.x; cvt.rn.f32.s32 %r7, %r3;",
        "mov.b32 %r3, 0; again: cvt.rn.f32.s32 %r7, %r3; add.s32 %r3, %r3, 1;",
        "mov.b32 %r7, 0f3F800000; ld.global.b32 %r3, [%r4]; add.rn.f32 %r7, %r7, %r3;",
        "ld.param.b32 %r3, [n]; rem.u32 %r4, %r1, %r3; cvt.rn.f32.s32 %r7, %r4;",
        "ld.global.b32 %r3, [%r4]; selp.f32 %r7, %r3, 0f3F800000, %p1;"}) {
    const std::string text = ptx::pin_approximations(approximating(doubtful));
    EXPECT_PRED_FORMAT2(IsSubstring, "%pinned, %r7; @!%p1 ex2.approx.ftz.f32 %r8, %pinned; }", text);
    EXPECT_TRUE(ptx::has_independent_threads(text, "k"));
    EXPECT_FALSE(ptx::approximates_constants(text));
  }
  for (const char* varying :
       {"ld.global.v2.b32 {%r3, %r4}, [%r5]; ld.param.b32 %r6, [n]; mul.rn.f32 %r7, %r4, %r6;",
        "cvt.rn.f32.s32 %r7, %r1; again: mul.rn.f32 %r7, %r7, 0f3F000000;"}) {
    EXPECT_EQ(ptx::pin_approximations(approximating(varying)), approximating(varying));
    EXPECT_FALSE(ptx::approximates_constants(approximating(varying)));
  }
  const std::string constant = approximating("mov.b32 %r3, 3; cvt.rn.f32.s32 %r7, %r3;");
  EXPECT_EQ(ptx::pin_approximations(constant), constant);
  EXPECT_TRUE(ptx::approximates_constants(constant));
}

TEST(Candidates, DivisorsThatSomeVariantCouldFoldArePinned) {
  const std::string setting = "ld.param.b32 %r3, [n]; cvt.rn.f32.s32 %r4, %r3; ld.global.b32 %r5, [%r6]; ";
  for (const std::string start :
       {"rcp.approx.ftz.f32 %r7,", "div.approx.f32 %r7, %r5,", "div.full.f32 %r7, 0f40400000,"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "%pinned, %r4; " + start + " %pinned; }",
                        ptx::pin_approximations(module_with(setting + start + " %r4;")));
    EXPECT_TRUE(ptx::approximates_constants(module_with(setting + start + " 0f40400000;")));
  }
  for (const char* safe : {"div.approx.f32 %r7, %r4, %r5;", "div.rn.f32 %r7, %r5, %r4;"})
    EXPECT_EQ(ptx::pin_approximations(module_with(setting + safe)), module_with(setting + safe));
}

TEST(Candidates, NothingIsLeftForTheDriverToFuse) {
  EXPECT_EQ(ptx::pin_rounding("mul.ftz.f32 a; @p sub.f16x2 b; add.f64 c;"),
            "mul.rn.ftz.f32 a; @p sub.rn.f16x2 b; add.rn.f64 c;");
  const char* fixed = "add.rz.f32 a; mul.lo.s32 b; atom.add.f32 c; .file 1 \"add.f32\" // mul.f32";
  EXPECT_EQ(ptx::pin_rounding(fixed), fixed);
}

} // namespace
