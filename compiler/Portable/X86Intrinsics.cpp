// Clang's <immintrin.h> already gives generic IR for plain arithmetic and shuffles. This covers the rest of
// SSE to AVX-512 that numeric libraries use. An intrinsic that is not listed here stays, and the checker
// reports it.
#include "Portable/X86Intrinsics.h"

#include "Portable/X86Assembly.h"
#include "Portable/X86Lanes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace kernelc {

/// `_MM_FROUND_CUR_DIRECTION`.
constexpr unsigned CurrentRounding = 4;

static bool hasAllLanes(Value *Mask) {
  // Clang casts an integer to it.
  if (auto *Cast = dyn_cast<BitCastOperator>(Mask))
    Mask = Cast->getOperand(0);
  return isa<Constant>(Mask) && cast<Constant>(Mask)->isAllOnesValue();
}

/// The part of `emitPortableForm` for AVX-512. Many of its intrinsics end in a rounding mode, of which only
/// the usual one is supported. Some take a mask, and the lanes to keep where that is clear.
static Value *emitPortableFormOfAvx512(CallInst &Call) {
  using namespace Intrinsic;
  auto Is = [Called = Call.getIntrinsicID()](std::initializer_list<ID> Group) {
    return is_contained(Group, Called);
  };
  auto ConstantAt = [&](unsigned Index) {
    return cast<ConstantInt>(Call.getArgOperand(Index))->getZExtValue();
  };
  auto RoundsAsUsual = [&] { return ConstantAt(Call.arg_size() - 1) == CurrentRounding; };
  X86Lanes Lower(Call, /*IsScalarForm=*/false);

  if (Is({x86_avx512_min_pd_512, x86_avx512_min_ps_512}))
    return Lower.extreme(CmpInst::FCMP_OLT);
  if (Is({x86_avx512_max_pd_512, x86_avx512_max_ps_512}))
    return Lower.extreme(CmpInst::FCMP_OGT);
  if (Is({x86_avx512_rcp14_pd_512, x86_avx512_rcp14_ps_512}))
    return Lower.masked(Lower.reciprocal(/*OfRoot=*/false), 1);
  if (Is({x86_avx512_rsqrt14_pd_512, x86_avx512_rsqrt14_ps_512}))
    return Lower.masked(Lower.reciprocal(/*OfRoot=*/true), 1);
  // The immediate's upper bits ask to keep some bits of the fraction.
  if (Is({x86_avx512_mask_rndscale_pd_512, x86_avx512_mask_rndscale_ps_512}) && ConstantAt(1) < 16)
    return Lower.masked(Lower.round(ConstantAt(1)), 2);
  if (Is({x86_avx512_vfmaddsub_pd_512, x86_avx512_vfmaddsub_ps_512}) && RoundsAsUsual())
    return Lower.fusedAddAndSubtract();
  if (Is({x86_avx512_mask_cvtpd2dq_512, x86_avx512_mask_cvtps2dq_512}) && RoundsAsUsual())
    return Lower.masked(Lower.lanesToIntegers(Intrinsic::rint), 1);
  if (Is({x86_avx512_mask_cvttpd2dq_512, x86_avx512_mask_cvttps2dq_512}))
    return Lower.masked(Lower.lanesToIntegers(Intrinsic::trunc), 1);
  if (Is({x86_avx512_mask_cvtpd2ps_512}) && RoundsAsUsual())
    return Lower.masked(Lower.lanesToFloats(), 1);
  if (Is({x86_avx512_mask_pmov_dw_512}))
    return Lower.masked(Lower.narrow(), 1);
  if (Is({x86_avx512_pslli_d_512, x86_avx512_pslli_q_512}))
    return Lower.shift(Instruction::Shl, /*HasCountForEachLane=*/false);
  if (Is({x86_avx512_psrli_d_512, x86_avx512_psrli_q_512}))
    return Lower.shift(Instruction::LShr, /*HasCountForEachLane=*/false);
  if (Is({x86_avx512_psrai_d_512, x86_avx512_psrai_q_512}))
    return Lower.shift(Instruction::AShr, /*HasCountForEachLane=*/false);
  if (Is({x86_avx512_permvar_df_512, x86_avx512_permvar_di_512, x86_avx512_permvar_sf_512,
          x86_avx512_permvar_si_512}))
    return Lower.permute();
  if (Is({x86_avx512_mask_gather_dpd_512, x86_avx512_mask_gather_dpi_512, x86_avx512_mask_gather_dps_512}) &&
      hasAllLanes(Call.getArgOperand(3)))
    return Lower.gather();
  if (Is({x86_avx512_mask_scatter_dpd_512, x86_avx512_mask_scatter_dpi_512,
          x86_avx512_mask_scatter_dps_512}) &&
      hasAllLanes(Call.getArgOperand(1)))
    return Lower.scatter();
  return nullptr;
}

/// Emits the same operation in generic IR, or returns null.
static Value *emitPortableForm(CallInst &Call) {
  using namespace Intrinsic;
  auto Is = [Called = Call.getIntrinsicID()](std::initializer_list<ID> Group) {
    return is_contained(Group, Called);
  };
  const bool IsScalarForm =
      Is({x86_sse_cmp_ss, x86_sse_max_ss, x86_sse_min_ss, x86_sse_rcp_ss, x86_sse_rsqrt_ss, x86_sse2_cmp_sd,
          x86_sse2_max_sd, x86_sse2_min_sd, x86_sse41_round_sd, x86_sse41_round_ss});
  X86Lanes Lower(Call, IsScalarForm);

  if (Is({x86_sse_sfence, x86_sse2_lfence, x86_sse2_mfence}))
    return Lower.fence(SyncScope::System);
  if (Is({x86_sse2_pause}))
    return Lower.fence(SyncScope::SingleThread);
  if (Is({x86_avx_min_pd_256, x86_avx_min_ps_256, x86_sse_min_ps, x86_sse_min_ss, x86_sse2_min_pd,
          x86_sse2_min_sd}))
    return Lower.extreme(CmpInst::FCMP_OLT);
  if (Is({x86_avx_max_pd_256, x86_avx_max_ps_256, x86_sse_max_ps, x86_sse_max_ss, x86_sse2_max_pd,
          x86_sse2_max_sd}))
    return Lower.extreme(CmpInst::FCMP_OGT);
  if (Is({x86_avx_rcp_ps_256, x86_sse_rcp_ps, x86_sse_rcp_ss}))
    return Lower.reciprocal(/*OfRoot=*/false);
  if (Is({x86_avx_rsqrt_ps_256, x86_sse_rsqrt_ps, x86_sse_rsqrt_ss}))
    return Lower.reciprocal(/*OfRoot=*/true);
  if (Is({x86_avx_round_pd_256, x86_avx_round_ps_256, x86_sse41_round_pd, x86_sse41_round_ps,
          x86_sse41_round_sd, x86_sse41_round_ss}))
    return Lower.round(Lower.immediate());
  if (Is({x86_avx_addsub_pd_256, x86_avx_addsub_ps_256, x86_sse3_addsub_pd, x86_sse3_addsub_ps}))
    return Lower.addAndSubtract();
  if (Is({x86_fma_vfmaddsub_pd, x86_fma_vfmaddsub_pd_256, x86_fma_vfmaddsub_ps, x86_fma_vfmaddsub_ps_256}))
    return Lower.fusedAddAndSubtract();
  if (Is({x86_avx_cmp_pd_256, x86_avx_cmp_ps_256, x86_sse_cmp_ps, x86_sse_cmp_ss, x86_sse2_cmp_pd,
          x86_sse2_cmp_sd}))
    return Lower.compareLanes();
  if (Is({x86_sse_comieq_ss, x86_sse_ucomieq_ss, x86_sse2_comieq_sd, x86_sse2_ucomieq_sd}))
    return Lower.compareFirst(CmpInst::FCMP_OEQ);
  if (Is({x86_sse_comineq_ss, x86_sse_ucomineq_ss, x86_sse2_comineq_sd, x86_sse2_ucomineq_sd}))
    return Lower.compareFirst(CmpInst::FCMP_UNE);
  if (Is({x86_sse_comilt_ss, x86_sse_ucomilt_ss, x86_sse2_comilt_sd, x86_sse2_ucomilt_sd}))
    return Lower.compareFirst(CmpInst::FCMP_OLT);
  if (Is({x86_sse_comile_ss, x86_sse_ucomile_ss, x86_sse2_comile_sd, x86_sse2_ucomile_sd}))
    return Lower.compareFirst(CmpInst::FCMP_OLE);
  if (Is({x86_sse_comigt_ss, x86_sse_ucomigt_ss, x86_sse2_comigt_sd, x86_sse2_ucomigt_sd}))
    return Lower.compareFirst(CmpInst::FCMP_OGT);
  if (Is({x86_sse_comige_ss, x86_sse_ucomige_ss, x86_sse2_comige_sd, x86_sse2_ucomige_sd}))
    return Lower.compareFirst(CmpInst::FCMP_OGE);
  if (Is({x86_sse_cvtss2si, x86_sse_cvtss2si64, x86_sse2_cvtsd2si, x86_sse2_cvtsd2si64}))
    return Lower.firstToInteger(Intrinsic::rint);
  if (Is({x86_sse_cvttss2si, x86_sse_cvttss2si64, x86_sse2_cvttsd2si, x86_sse2_cvttsd2si64}))
    return Lower.firstToInteger(Intrinsic::trunc);
  if (Is({x86_avx_cvt_pd2dq_256, x86_avx_cvt_ps2dq_256, x86_sse2_cvtpd2dq, x86_sse2_cvtps2dq}))
    return Lower.lanesToIntegers(Intrinsic::rint);
  if (Is({x86_avx_cvtt_pd2dq_256, x86_avx_cvtt_ps2dq_256, x86_sse2_cvttpd2dq, x86_sse2_cvttps2dq}))
    return Lower.lanesToIntegers(Intrinsic::trunc);
  if (Is({x86_avx_cvt_pd2_ps_256, x86_sse2_cvtpd2ps}))
    return Lower.lanesToFloats();
  if (Is({x86_sse2_cvtsd2ss}))
    return Lower.firstToFloat();
  if (Is({x86_avx_hadd_pd_256, x86_avx_hadd_ps_256, x86_sse3_hadd_pd, x86_sse3_hadd_ps}))
    return Lower.horizontal(Instruction::FAdd);
  if (Is({x86_avx_hsub_pd_256, x86_avx_hsub_ps_256, x86_sse3_hsub_pd, x86_sse3_hsub_ps}))
    return Lower.horizontal(Instruction::FSub);
  if (Is({x86_avx2_phadd_d, x86_avx2_phadd_w, x86_ssse3_phadd_d_128, x86_ssse3_phadd_w_128}))
    return Lower.horizontal(Instruction::Add);
  if (Is({x86_avx2_phsub_d, x86_avx2_phsub_w, x86_ssse3_phsub_d_128, x86_ssse3_phsub_w_128}))
    return Lower.horizontal(Instruction::Sub);
  if (Is({x86_avx_dp_ps_256, x86_sse41_dppd, x86_sse41_dpps}))
    return Lower.dotProduct();
  if (Is({x86_avx2_psll_d, x86_avx2_psll_q, x86_avx2_psll_w, x86_avx2_pslli_d, x86_avx2_pslli_q,
          x86_avx2_pslli_w, x86_sse2_psll_d, x86_sse2_psll_q, x86_sse2_psll_w, x86_sse2_pslli_d,
          x86_sse2_pslli_q, x86_sse2_pslli_w}))
    return Lower.shift(Instruction::Shl, /*HasCountForEachLane=*/false);
  if (Is({x86_avx2_psllv_d, x86_avx2_psllv_d_256, x86_avx2_psllv_q, x86_avx2_psllv_q_256}))
    return Lower.shift(Instruction::Shl, /*HasCountForEachLane=*/true);
  if (Is({x86_avx2_psrl_d, x86_avx2_psrl_q, x86_avx2_psrl_w, x86_avx2_psrli_d, x86_avx2_psrli_q,
          x86_avx2_psrli_w, x86_sse2_psrl_d, x86_sse2_psrl_q, x86_sse2_psrl_w, x86_sse2_psrli_d,
          x86_sse2_psrli_q, x86_sse2_psrli_w}))
    return Lower.shift(Instruction::LShr, /*HasCountForEachLane=*/false);
  if (Is({x86_avx2_psrlv_d, x86_avx2_psrlv_d_256, x86_avx2_psrlv_q, x86_avx2_psrlv_q_256}))
    return Lower.shift(Instruction::LShr, /*HasCountForEachLane=*/true);
  if (Is({x86_avx2_psra_d, x86_avx2_psra_w, x86_avx2_psrai_d, x86_avx2_psrai_w, x86_sse2_psra_d,
          x86_sse2_psra_w, x86_sse2_psrai_d, x86_sse2_psrai_w}))
    return Lower.shift(Instruction::AShr, /*HasCountForEachLane=*/false);
  if (Is({x86_avx2_psrav_d, x86_avx2_psrav_d_256}))
    return Lower.shift(Instruction::AShr, /*HasCountForEachLane=*/true);
  if (Is({x86_avx2_packssdw, x86_avx2_packsswb, x86_sse2_packssdw_128, x86_sse2_packsswb_128}))
    return Lower.pack(/*IsSigned=*/true);
  if (Is({x86_avx2_packusdw, x86_avx2_packuswb, x86_sse2_packuswb_128, x86_sse41_packusdw}))
    return Lower.pack(/*IsSigned=*/false);
  if (Is({x86_avx2_pmadd_wd, x86_sse2_pmadd_wd}))
    return Lower.multiplyAndAddPairs();
  if (Is({x86_avx2_pmulh_w, x86_sse2_pmulh_w}))
    return Lower.multiplyHigh(/*IsSigned=*/true);
  if (Is({x86_avx2_pmulhu_w, x86_sse2_pmulhu_w}))
    return Lower.multiplyHigh(/*IsSigned=*/false);
  if (Is({x86_avx2_pavg_b, x86_avx2_pavg_w, x86_sse2_pavg_b, x86_sse2_pavg_w}))
    return Lower.average();
  if (Is({x86_avx2_psad_bw, x86_sse2_psad_bw}))
    return Lower.sumOfDifferences();
  if (Is({x86_avx_blendv_pd_256, x86_avx_blendv_ps_256, x86_avx2_pblendvb, x86_sse41_blendvpd,
          x86_sse41_blendvps, x86_sse41_pblendvb}))
    return Lower.blend();
  if (Is({x86_avx2_pshuf_b, x86_ssse3_pshuf_b_128}))
    return Lower.shuffleBytes();
  if (Is({x86_avx_vpermilvar_pd, x86_avx_vpermilvar_pd_256, x86_avx_vpermilvar_ps,
          x86_avx_vpermilvar_ps_256}))
    return Lower.permuteHalves();
  if (Is({x86_avx2_permd, x86_avx2_permps}))
    return Lower.permute();
  if (Is({x86_sse41_insertps}))
    return Lower.insert();
  if (Is({x86_avx_movmsk_pd_256, x86_avx_movmsk_ps_256, x86_avx2_pmovmskb, x86_sse_movmsk_ps,
          x86_sse2_movmsk_pd, x86_sse2_pmovmskb_128}))
    return Lower.signBits(0);
  if (Is({x86_avx_ptestz_256, x86_sse41_ptestz}))
    return Lower.testBits(BitTest::Disjoint, /*OnlySigns=*/false);
  if (Is({x86_avx_vtestz_pd, x86_avx_vtestz_pd_256, x86_avx_vtestz_ps, x86_avx_vtestz_ps_256}))
    return Lower.testBits(BitTest::Disjoint, /*OnlySigns=*/true);
  if (Is({x86_avx_ptestc_256, x86_sse41_ptestc}))
    return Lower.testBits(BitTest::Contained, /*OnlySigns=*/false);
  if (Is({x86_avx_vtestc_pd, x86_avx_vtestc_pd_256, x86_avx_vtestc_ps, x86_avx_vtestc_ps_256}))
    return Lower.testBits(BitTest::Contained, /*OnlySigns=*/true);
  if (Is({x86_avx_ptestnzc_256, x86_sse41_ptestnzc}))
    return Lower.testBits(BitTest::Neither, /*OnlySigns=*/false);
  if (Is({x86_avx_vtestnzc_pd, x86_avx_vtestnzc_pd_256, x86_avx_vtestnzc_ps, x86_avx_vtestnzc_ps_256}))
    return Lower.testBits(BitTest::Neither, /*OnlySigns=*/true);
  return emitPortableFormOfAvx512(Call);
}

static void lowerIntrinsic(CallInst &Call) {
  Value *Result = emitPortableForm(Call);
  if (!Result)
    return;
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

void lowerX86Intrinsics(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (Call && Call->isInlineAsm())
      lowerX86Assembly(*Call);
    else if (Call && Intrinsic::isTargetIntrinsic(Call->getIntrinsicID()))
      lowerIntrinsic(*Call);
  }
}

} // namespace kernelc
