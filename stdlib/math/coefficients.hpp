// Written by tools/derive-coefficients. A constant in several parts is their sum, and a polynomial's
// coefficients start with the lowest.
#pragma once

namespace kernelc::detail::math {

template <class T>
struct constants;

template <>
struct constants<float> {
  static constexpr float ln2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
  static constexpr float ln10[] = {0x1.26bb1cp+1F, -0x1.12aabap-25F};
  static constexpr float log2_e[] = {0x1.715476p+0F, 0x1.4ae0bep-26F};
  static constexpr float log2_10[] = {0x1.a934fp+1F, 0x1.2f346ep-24F};
  static constexpr float log10_e[] = {0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
  static constexpr float log10_2[] = {0x1.344136p-2F, -0x1.ec10cp-27F};
  static constexpr float twelfth[] = {0x1.555556p-4F, -0x1.555556p-29F};
  static constexpr float half_pi[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F};
  static constexpr float quadrant[] = {0x1.921fb4p+0F, 0x1.4442dp-24F, 0x1.846988p-48F};
  static constexpr float two_over_pi = 0x1.45f306p-1F;
  static constexpr float log_root_two_pi = 0x1.d67f1cp-1F;

  /// The bits of 2 / pi, starting a word before the point.
  static constexpr __UINT32_TYPE__ two_over_pi_bits[] = {0x0,        0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                                         0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

  /// e^x - 1 = x + x^2 P(x), to 2^-28.2.
  static constexpr float exp[] = {0x1.fffffcp-2F, 0x1.55549p-3F, 0x1.5558ap-5F, 0x1.123ab2p-7F,
                                  0x1.6a5fc8p-10F};

  /// e^x - 1 = x + x^2 P(x), to 2^-26.1.
  static constexpr float expm1[] = {0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555718p-5F, 0x1.12279ep-7F,
                                    0x1.6b711ep-10F};

  /// log(1 + x) = x + x^2 P(x), to 2^-27.8.
  static constexpr float log[] = {-0x1.fffff8p-2F, 0x1.55555p-2F,  -0x1.000432p-2F,
                                  0x1.99a414p-3F,  -0x1.5425bp-3F, 0x1.226e86p-3F,
                                  -0x1.0f416p-3F,  0x1.085e36p-3F, -0x1.3836eep-4F};

  /// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), to 2^-36.8.
  static constexpr float precise_log[] = {0x1.999ap-7F, 0x1.24528p-9F, 0x1.dfa11ep-12F};

  /// sin(x) = x + x^3 P(x^2), to 2^-27.8.
  static constexpr float sin[] = {-0x1.555544p-3F, 0x1.1106c4p-7F, -0x1.991ad2p-13F};

  /// cos(x) = 1 + x^2 P(x^2), to 2^-32.5.
  static constexpr float cos[] = {-0x1p-1F, 0x1.555548p-5F, -0x1.6c0b14p-10F, 0x1.99a024p-16F};

  /// tan(x) = x + x^3 P(x^2), to 2^-25.5.
  static constexpr float tan[] = {0x1.5554c8p-2F, 0x1.11325ep-3F, 0x1.b4f11ep-5F,
                                  0x1.94978p-6F,  0x1.611e22p-9F, 0x1.3bd658p-7F};

  /// asin(x) = x + x^3 P(x^2), to 2^-29.0.
  static constexpr float asin[] = {0x1.555526p-3F, 0x1.33492ep-4F, 0x1.6a5a52p-5F,
                                   0x1.169888p-5F, 0x1.ba66e4p-8F, 0x1.84e9dp-5F};

  /// atan(x) = x + x^3 P(x^2), to 2^-25.8.
  static constexpr float atan[] = {-0x1.5554dcp-2F, 0x1.9978eap-3F, -0x1.230a7ap-3F, 0x1.b4ddbcp-4F,
                                   -0x1.354eb4p-4F, 0x1.61e9aep-5F, -0x1.0c120ap-6F, 0x1.7e9c24p-9F};

  /// sinh(x) = x + x^3 P(x^2), to 2^-25.3.
  static constexpr float sinh[] = {0x1.555598p-3F, 0x1.10f768p-7F, 0x1.ab3fdp-13F};

  /// tanh(x) = x + x^3 P(x^2), to 2^-27.7.
  static constexpr float tanh[] = {-0x1.555532p-2F, 0x1.110704p-3F, -0x1.b8389ep-5F, 0x1.5211aap-6F,
                                   -0x1.758f08p-8F};

  /// erf(x) = x + x P(x^2), to 2^-29.3.
  static constexpr float small_erf[] = {0x1.06eba8p-3F, -0x1.81273ep-2F,  0x1.ce2cf2p-4F, -0x1.b7f88cp-6F,
                                        0x1.54017p-8F,  -0x1.a3d7ecp-11F, 0x1.4916f2p-14F};

  /// log2(erfc(1 + x)) = P(x), to 2^-27.7.
  static constexpr float large_erf[] = {-0x1.558eaep+1F, -0x1.e75318p+1F, -0x1.376416p+0F, -0x1.ea4284p-5F,
                                        0x1.d25066p-7F,  -0x1.55ff38p-9F, 0x1.126a2ep-12F};

  /// (1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 4) / (x + 4)), to 2^-24.0.
  static constexpr float erfc[] = {0x1.dd2c8ap-3F,  -0x1.1df128p-3F, 0x1.f804fap-7F,  0x1.16c822p-4F,
                                   -0x1.9e159cp-4F, 0x1.812f46p-4F,  -0x1.0d4e92p-4F, 0x1.2adc8p-5F,
                                   -0x1.28f046p-6F, 0x1.2362acp-8F};

  /// lgamma(2 + x) = x P(x), to 2^-25.3.
  static constexpr float lgamma[] = {0x1.b0ee6p-2F,    0x1.4a34c8p-2F,   -0x1.13e054p-4F,
                                     0x1.513fcap-6F,   -0x1.e2601p-8F,   0x1.7bab24p-9F,
                                     -0x1.81594cp-10F, -0x1.b5114ep-13F, -0x1.bdf2dcp-11F};

  /// 1 / tgamma(1 + x) = 1 + x P(x), to 2^-28.0.
  static constexpr float inverse_gamma[] = {0x1.2788dp-1F,  -0x1.4fcf46p-1F, -0x1.58182ap-5F,
                                            0x1.551492p-3F, -0x1.598596p-5F, -0x1.3c851p-7F,
                                            0x1.d16d3ap-8F, -0x1.11cfb2p-10F};

  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-31.1.
  static constexpr float stirling[] = {0x1.555552p-4F, -0x1.6be202p-9F, 0x1.83747cp-11F};

  /// sin(pi x) / pi = x + x^3 P(x^2), to 2^-27.2.
  static constexpr float sine_of_turns[] = {-0x1.a51a5ap+0F, 0x1.9f993cp-1F, -0x1.8607dp-3F, 0x1.95019ap-6F};

  /// j0(x) = 1 + x^2 P(x^2), to 2^-29.3.
  static constexpr float j0[] = {-0x1.fffffep-3F, 0x1.ffff9ap-7F, -0x1.c70eb4p-12F, 0x1.c574f8p-18F,
                                 -0x1.0baebep-24F};

  /// y0(x) = 2 log(x) j0(x) / pi + P(x^2), to 2^-28.5.
  static constexpr float y0[] = {-0x1.2e4d6ap-4F, 0x1.6bbcb2p-3F,  -0x1.075ad8p-6F,
                                 0x1.1a5808p-11F, -0x1.3d54ep-17F, 0x1.976878p-24F};

  /// |j0(x) + i y0(x)| sqrt(x) = P(1 / x - 1 / 4), to 2^-24.3.
  static constexpr float near_amplitude0[] = {0x1.970d1ep-1F, -0x1.5c1b9ap-6F, -0x1.01b712p-5F,
                                              0x1.fd4eeep-6F, -0x1.45ea26p-7F, -0x1.bb8378p-6F,
                                              0x1.76fb0cp-5F};

  /// (arg(j0(x) + i y0(x)) - x + 1 pi / 4) x = P(1 / x - 1 / 4), to 2^-26.2.
  static constexpr float near_phase0[] = {-0x1.f1bbccp-4F, 0x1.8ee172p-6F, 0x1.b768cap-6F, -0x1.afdcbap-5F,
                                          0x1.5c55dcp-5F,  0x1.706e12p-6F, -0x1.42b14p-4F};

  /// |j0(x) + i y0(x)| sqrt(x) = P(1 / x^2), to 2^-25.1.
  static constexpr float far_amplitude0[] = {0x1.988454p-1F, -0x1.988eaep-5F, 0x1.489722p-4F};

  /// (arg(j0(x) + i y0(x)) - x + 1 pi / 4) x = P(1 / x^2), to 2^-30.6.
  static constexpr float far_phase0[] = {-0x1.fffff2p-4F, 0x1.0a6bcep-4F, -0x1.88be5ap-3F};

  /// j1(x) = x P(x^2), to 2^-24.9.
  static constexpr float j1[] = {0x1p-1F, -0x1.ffffc2p-5F, 0x1.554c94p-9F, -0x1.c5886p-15F, 0x1.4ec97ap-21F};

  /// y1(x) = 2 (log(x) j1(x) - 1 / x) / pi + x P(x^2), to 2^-27.4.
  static constexpr float y1[] = {-0x1.918662p-3F, 0x1.bd3984p-5F,   -0x1.835ccp-9F,
                                 0x1.2c900ep-14F, -0x1.0b3d7ap-20F, 0x1.2e86e2p-27F};

  /// |j1(x) + i y1(x)| sqrt(x) = P(1 / x - 1 / 4), to 2^-24.8.
  static constexpr float near_amplitude1[] = {0x1.9d0cc6p-1F, 0x1.1453dep-4F, 0x1.c95776p-4F, -0x1.2124f6p-4F,
                                              0x1.2f3446p-8F, 0x1.03f468p-4F, -0x1.55c8fep-4F};

  /// (arg(j1(x) + i y1(x)) - x + 3 pi / 4) x = P(1 / x - 1 / 4), to 2^-25.5.
  static constexpr float near_phase1[] = {0x1.769f68p-2F,  -0x1.0fbbf4p-4F, -0x1.672be2p-4F, 0x1.ec680ep-4F,
                                          -0x1.d0a268p-5F, -0x1.5923a4p-4F, 0x1.4f4ee6p-3F};

  /// |j1(x) + i y1(x)| sqrt(x) = P(1 / x^2), to 2^-25.1.
  static constexpr float far_amplitude1[] = {0x1.988454p-1F, 0x1.3255eap-3F, -0x1.2cf1c2p-3F};

  /// (arg(j1(x) + i y1(x)) - x + 3 pi / 4) x = P(1 / x^2), to 2^-30.0.
  static constexpr float far_phase1[] = {0x1.7ffffcp-2F, -0x1.4fd6p-3F, 0x1.61f974p-2F};
};

template <>
struct constants<double> {
  static constexpr double ln2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  static constexpr double ln10[] = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
  static constexpr double log2_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d23p-56};
  static constexpr double log2_10[] = {0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53};
  static constexpr double log10_e[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  static constexpr double log10_2[] = {0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
  static constexpr double twelfth[] = {0x1.5555555555555p-4, 0x1.5555555555555p-58};
  static constexpr double half_pi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
  static constexpr double quadrant[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e08p-107};
  static constexpr double two_over_pi = 0x1.45f306dc9c883p-1;
  static constexpr double log_root_two_pi = 0x1.d67f1c864beb5p-1;

  /// The bits of 2 / pi, starting a word before the point.
  static constexpr __UINT64_TYPE__ two_over_pi_bits[] = {0x0,
                                                         0xa2f9836e4e441529,
                                                         0xfc2757d1f534ddc0,
                                                         0xdb6295993c439041,
                                                         0xfe5163abdebbc561,
                                                         0xb7246e3a424dd2e0,
                                                         0x6492eea09d1921c,
                                                         0xfe1deb1cb129a73e,
                                                         0xe88235f52ebb4484,
                                                         0xe99c7026b45f7e41,
                                                         0x3991d639835339f4,
                                                         0x9c845f8bbdf9283b,
                                                         0x1ff897ffde05980f,
                                                         0xef2f118b5a0a6d1f,
                                                         0x6d367ecf27cb09b7,
                                                         0x4f463f669e5fea2d,
                                                         0x7527bac7ebe5f17b,
                                                         0x3d0739f78a5292ea,
                                                         0x6bfb5fb11f8d5d08,
                                                         0x56033046fc7b6bab};

  /// e^x - 1 = x + x^2 P(x), to 2^-57.8.
  static constexpr double exp[] = {0x1.000000000000ap-1,  0x1.55555555554fap-3,  0x1.5555555550712p-5,
                                   0x1.1111111127921p-7,  0x1.6c16c1845ef16p-10, 0x1.a01a012c02b26p-13,
                                   0x1.a01999a2c3aeep-16, 0x1.71df2p-19,         0x1.28adcp-22,
                                   0x1.ad8a3p-26};

  /// e^x - 1 = x + x^2 P(x), to 2^-58.8.
  static constexpr double expm1[] = {0x1p-1,
                                     0x1.555555555554fp-3,
                                     0x1.5555555555559p-5,
                                     0x1.1111111111603p-7,
                                     0x1.6c16c16c19b54p-10,
                                     0x1.a01a01a8d9ce5p-13,
                                     0x1.a01a0186803b9p-16,
                                     0x1.71dep-19,
                                     0x1.27e53p-22,
                                     0x1.af5eap-26,
                                     0x1.1ee83p-29};

  /// 2^x = 1 + x P(x), to 2^-57.1.
  static constexpr double exp2[] = {0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a3p-3,  0x1.c6b08d704a06ep-5,
                                    0x1.3b2ab6fba0329p-7,  0x1.5d87fe78c6c23p-10, 0x1.4309130e9f88fp-13,
                                    0x1.ffcbfbae7d12fp-17, 0x1.62bfc7d4c5d6ap-20, 0x1.b5268p-24,
                                    0x1.e61b6p-28,         0x1.e79bp-32};

  /// 2 atanh(x / 2) = x + x^3 P(x^2), to 2^-59.4.
  static constexpr double log[] = {0x1.5555555555595p-4,  0x1.999999997f6b1p-7, 0x1.249249421f53dp-9,
                                   0x1.c71c51f9eabaep-12, 0x1.74664p-14,        0x1.39a1bp-16,
                                   0x1.2f05fp-18};

  /// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), to 2^-66.3.
  static constexpr double precise_log[] = {
      0x1.9999999999b3p-7,   0x1.2492492457d36p-9, 0x1.c71c722d6dd51p-12, 0x1.745ce9df82903p-14,
      0x1.3b1eecf2dcc98p-16, 0x1.0f7fdp-18,        0x1.0e43cp-20};

  /// sin(x) = x + x^3 P(x^2), to 2^-57.6.
  static constexpr double sin[] = {-0x1.5555555555546p-3, 0x1.111111110f599p-7, -0x1.a01a019bd205bp-13,
                                   0x1.71de355079a1dp-19, -0x1.ae5e5p-26,       0x1.5d8e5p-33};

  /// cos(x) = 1 + x^2 P(x^2), to 2^-62.8.
  static constexpr double cos[] = {-0x1p-1,
                                   0x1.5555555555544p-5,
                                   -0x1.6c16c16c1435fp-10,
                                   0x1.a01a019b7c14dp-16,
                                   -0x1.27e4f741890afp-22,
                                   0x1.1ee97p-29,
                                   -0x1.8f739p-37};

  /// asin(x) = x + x^3 P(x^2), to 2^-54.0.
  static constexpr double asin[] = {0x1.55555555559ecp-3, 0x1.333333329f5f1p-4, 0x1.6db6dbd230f79p-5,
                                    0x1.f1c6fa7feeeb1p-6, 0x1.6e8efef62e137p-6, 0x1.1c185bc4e240dp-6,
                                    0x1.ce39p-7,          0x1.57e33p-7,         0x1.f4368p-7,
                                    -0x1.72dp-7,          0x1.bc09fp-5,         -0x1.fbf21p-5,
                                    0x1.c737ap-5};

  /// atan(x) = x + x^3 P(x^2), to 2^-54.7.
  static constexpr double atan[] = {
      -0x1.555555555542cp-2, 0x1.9999999982b96p-3, -0x1.2492491f784a1p-3, 0x1.c71c7098ba9b1p-4,
      -0x1.745d01f948e86p-4, 0x1.3b12b153818cep-4, -0x1.1108945d4b224p-4, 0x1.e177cd6a5991cp-5,
      -0x1.ad31bfdf12f9cp-5, 0x1.7ee150899dc3ep-5, -0x1.4f3f7344bacd8p-5, 0x1.170c435fb6106p-5,
      -0x1.a70d76a504d13p-6, 0x1.1612ep-6,         -0x1.2cd12p-7,         0x1.f919p-9,
      -0x1.30ebap-10,        0x1.d348bp-13,        -0x1.53859p-16};

  /// sinh(x) = x + x^3 P(x^2), to 2^-61.1.
  static constexpr double sinh[] = {0x1.5555555555556p-3,  0x1.111111111106dp-7,  0x1.a01a01a02b43ep-13,
                                    0x1.71de3a457c1dcp-19, 0x1.ae64675ab6834p-26, 0x1.611a5p-33,
                                    0x1.b4c77p-41};

  /// tanh(x) = x + x^3 P(x^2), to 2^-56.3.
  static constexpr double tanh[] = {-0x1.55555555554f9p-2,  0x1.111111110a9a9p-3,  -0x1.ba1ba1b4f4643p-5,
                                    0x1.664f4779419f4p-6,   -0x1.226e161654f69p-7, 0x1.d6cf26881f1dap-9,
                                    -0x1.7d68991236e68p-10, 0x1.3365ep-11,         -0x1.df541p-13,
                                    0x1.438e2p-14,          -0x1.0da1ap-16};

  /// -log(erfc(x)) = x + x P(x), to 2^-54.9.
  static constexpr double erf[] = {
      0x1.06eba8214db68p-3,   0x1.45f306dc9c8cdp-1,   0x1.a4f4e2a1aa77cp-4,   -0x1.39668590b4ba4p-6,
      -0x1.b6b6a14868937p-13, 0x1.bca691a46053ap-10,  -0x1.35663affd809p-11,  0x1.b29af2a31dc33p-16,
      0x1.0e32d876f7627p-14,  -0x1.f031277a87209p-16, 0x1.a959dd6e632bdp-19,  0x1.a4975546c5d7p-19,
      -0x1.1182f53d08e77p-19, 0x1.32990f6bc05eep-21,  -0x1.9afe3cf463b84p-27, -0x1.19d6cf14ee5b3p-24,
      0x1.28bd82bf7f6c3p-25,  -0x1.71caap-27,         0x1.441a3p-29,          -0x1.9d12ap-32,
      0x1.79fcfp-35,          -0x1.d8f71p-39,         0x1.6b36dp-43,          -0x1.0287cp-48};

  /// (1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 4) / (x + 4)), to 2^-54.4.
  static constexpr double erfc[] = {
      0x1.dd2c8b74febf8p-3,  -0x1.1df1ad154a2a7p-3,  0x1.f7f5df66fb74bp-7,   0x1.16ecefcfa67c9p-4,
      -0x1.9ddb23c3db56cp-4, 0x1.7fee004dec514p-4,   -0x1.0fb06dff7014fp-4,  0x1.3079edfa714f6p-5,
      -0x1.09623851adf6dp-6, 0x1.49c671b002832p-8,   -0x1.8d4ac3fca73fep-11, -0x1.a1dec4e43b039p-13,
      0x1.3be2ecd34b2dfp-13, -0x1.995e186b1ebe4p-16, -0x1.78f489e436a04p-17, 0x1.7f1f4p-18,
      0x1.5087dp-22,         -0x1.b8359p-21,         0x1.de043p-25,          0x1.b4068p-24,
      -0x1.1afep-27,         -0x1.223eep-27};

  /// lgamma(2 + x) = x P(x), to 2^-56.1.
  static constexpr double lgamma[] = {
      0x1.b0ee6072093cep-2,   0x1.4a34cc4a60fa7p-2,  -0x1.13e001a5575f1p-4,  0x1.51322ac7d6fd1p-6,
      -0x1.e404fc2196e1cp-8,  0x1.7add6eb236f13p-9,  -0x1.38ac5c10e8e07p-10, 0x1.0b36acac2e29ap-11,
      -0x1.d3fd83db261b6p-13, 0x1.a128e84549525p-14, -0x1.78c80a984b989p-15, 0x1.58306p-16,
      -0x1.401c5p-17,         0x1.107fdp-18,         -0x1.1826ap-19,         0x1.57a7bp-19,
      0x1.ea11bp-19,          0x1.5eaffp-18,         0x1.a9a0cp-19,          0x1.0f604p-20};

  /// 1 / tgamma(1 + x) = 1 + x P(x), to 2^-57.2.
  static constexpr double inverse_gamma[] = {
      0x1.2788cfc6fb619p-1,   -0x1.4fcf4026afa25p-1, -0x1.5815e8fa2712ap-5, 0x1.5512320b432c9p-3,
      -0x1.59af103c2f28cp-5,  -0x1.3b4af282d5d45p-7, 0x1.d919c523d1cfdp-8,  -0x1.317113a60694dp-10,
      -0x1.c364f8131be8cp-13, 0x1.0c8ab33e70b3ep-13, -0x1.51cfdp-16,        -0x1.5038ep-20,
      0x1.306abp-20,          -0x1.aecbep-23,        0x1.2bf05p-28};

  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-56.0.
  static constexpr double stirling[] = {0x1.5555555555516p-4,   -0x1.6c16c16a4606ep-9, 0x1.a019fa161f689p-11,
                                        -0x1.380ffe2e0fd0ep-11, 0x1.b870fp-11,         -0x1.e63e8p-10,
                                        0x1.47391p-8,           -0x1.41821p-7};

  /// sin(pi x) / pi = x + x^3 P(x^2), to 2^-60.2.
  static constexpr double sine_of_turns[] = {
      -0x1.a51a6625307d3p+0, 0x1.9f9cb402bc411p-1,  -0x1.86a8e472090aap-3, 0x1.ac6805cbf3d99p-6,
      -0x1.3381696f27ea2p-9, 0x1.374695ce2c7f8p-13, -0x1.d3e33p-18,        0x1.070f2p-22};

  /// j0(x) = 1 + x^2 P(x^2), to 2^-59.3.
  static constexpr double j0[] = {-0x1p-2,
                                  0x1.ffffffffffffdp-7,
                                  -0x1.c71c71c71c17ep-12,
                                  0x1.c71c71c6e16ffp-18,
                                  -0x1.23456778b2abep-24,
                                  0x1.02e856b89b5ddp-31,
                                  -0x1.52285p-39,
                                  0x1.51bdcp-47,
                                  -0x1.fc73fp-56};

  /// y0(x) = 2 log(x) j0(x) / pi + P(x^2), to 2^-56.9.
  static constexpr double y0[] = {-0x1.2e4d699cbd01ep-4,  0x1.6bbcb41034283p-3,   -0x1.075b1bbf412f6p-6,
                                  0x1.1a6206b7b7d13p-11,  -0x1.3e9979418c2a2p-17, 0x1.bce4a5d38053ep-24,
                                  -0x1.a6ee6dc974e19p-31, 0x1.2391ep-38,          -0x1.309dep-46,
                                  0x1.dba8cp-55};

  /// |j0(x) + i y0(x)| sqrt(x) = P(1 / x - 1 / 4), to 2^-54.3.
  static constexpr double near_amplitude0[] = {
      0x1.970d1caeef718p-1,  -0x1.5c1aef59ca69fp-6, -0x1.019a811bede48p-5, 0x1.fc8597e71ca77p-6,
      -0x1.66e282c609c04p-7, -0x1.7a62d1dda463bp-6, 0x1.08964e3d0faa2p-4,  -0x1.8785c0a99bd3cp-4,
      0x1.313286fe8ecfcp-4,  0x1.3db28685918f4p-4,  -0x1.ece45p-2,         0x1.41c7dp+0,
      -0x1.2bd4cp+1,         0x1.83819p+1,          -0x1.c9af6p-1,         -0x1.7bc43p+3,
      0x1.cb94cp+5,          -0x1.40a67p+7,         0x1.fef86p+7,          -0x1.5fd79p+7};

  /// (arg(j0(x) + i y0(x)) - x + 1 pi / 4) x = P(1 / x - 1 / 4), to 2^-54.4.
  static constexpr double near_phase0[] = {
      -0x1.f1bbbedac162dp-4, 0x1.8ee3725fc1631p-6, 0x1.b6de75ab765d9p-6,  -0x1.afb6f057f209p-5,
      0x1.759b99ff0d0fep-5,  0x1.a0212471b87f1p-7, -0x1.1e91b54d9a5cfp-3, 0x1.4fabeb100408cp-2,
      -0x1.eebbbab41ae39p-2, 0x1.3f9b90d2e57ecp-2, 0x1.b9bfbp-1,          -0x1.11306p+2,
      0x1.6eaacp+3,          -0x1.74f5fp+4,        0x1.2af97p+5,          -0x1.5809dp+4,
      -0x1.8d25ap+7,         0x1.d81e5p+9,         -0x1.d197p+10,         0x1.65bcdp+10};

  /// |j0(x) + i y0(x)| sqrt(x) = P(1 / x^2), to 2^-53.6.
  static constexpr double far_amplitude0[] = {
      0x1.9884533d43651p-1, -0x1.9884533d3d2acp-5, 0x1.524d949f5783p-4, -0x1.bb85ab4818e94p-2, 0x1.2a90dp+2,
      -0x1.526c2p+6,        0x1.10954p+11,         -0x1.d4b4p+15,       0x1.02a34p+20};

  /// (arg(j0(x) + i y0(x)) - x + 1 pi / 4) x = P(1 / x^2), to 2^-53.8.
  static constexpr double far_phase0[] = {-0x1.ffffffffffcc9p-4, 0x1.0aaaaaa4d1186p-4, -0x1.ad331ae05c491p-3,
                                          0x1.a34ce7b754ea4p+0,  -0x1.762acp+4,        0x1.fc6fap+8,
                                          -0x1.8f57ap+13,        0x1.adb6cp+17};

  /// j1(x) = x P(x^2), to 2^-56.4.
  static constexpr double j1[] = {0x1p-1,
                                  -0x1.fffffffffffefp-5,
                                  0x1.5555555554dabp-9,
                                  -0x1.c71c71c6ce414p-15,
                                  0x1.6c16c1537a663p-21,
                                  -0x1.845c815b6a406p-28,
                                  0x1.27e32c880a4f6p-35,
                                  -0x1.51b99p-43,
                                  0x1.1db3p-51};

  /// y1(x) = 2 (log(x) j1(x) - 1 / x) / pi + x P(x^2), to 2^-56.8.
  static constexpr double y1[] = {-0x1.91866143cbc8ap-3,  0x1.bd3975c75b4ap-5,    -0x1.835b97894bd86p-9,
                                  0x1.2c7dbffcdd29fp-14,  -0x1.0a780ac742e17p-20, 0x1.32e5a4cf2f5e4p-27,
                                  -0x1.f0ce2d02f6df9p-35, 0x1.2a4cbp-42,          -0x1.1425ep-50,
                                  0x1.84db2p-59};

  /// |j1(x) + i y1(x)| sqrt(x) = P(1 / x - 1 / 4), to 2^-54.3.
  static constexpr double near_amplitude1[] = {
      0x1.9d0cc6de39ad2p-1,  0x1.14539e00e22bcp-4, 0x1.c947fa72c2302p-4,  -0x1.20e36bc973946p-4,
      0x1.828111cb559ebp-8,  0x1.de6ad38a875fcp-5, -0x1.c416355546d04p-4, 0x1.026a2286c1068p-3,
      -0x1.bfdc8f3cf7e04p-5, -0x1.8cf3d7a90b6p-3,  0x1.7abeaceae12f1p-1,  -0x1.a92537696db95p+0,
      0x1.5f542p+1,          -0x1.72d03p+1,        -0x1.319b8p+0,         0x1.3110dp+4,
      -0x1.27ddcp+6,         0x1.717e7p+7,         -0x1.1275ep+8,         0x1.68879p+7};

  /// (arg(j1(x) + i y1(x)) - x + 3 pi / 4) x = P(1 / x - 1 / 4), to 2^-54.3.
  static constexpr double near_phase1[] = {
      0x1.769f62f028282p-2,  -0x1.0fbce623213c2p-4, -0x1.66f6d8d96679dp-4, 0x1.ec739744291dbp-4,
      -0x1.f82996dfed924p-5, -0x1.245f9f909985dp-4, 0x1.10c893646d261p-2,  -0x1.e9d82e7df87eap-2,
      0x1.1a9ff8d4ab322p-1,  -0x1.74b1889e0a5cfp-4, -0x1.b7b62b2d77802p+0, 0x1.8befbp+2,
      -0x1.d41d8p+3,         0x1.ab297p+4,          -0x1.21735p+5,         -0x1.03d38p-2,
      0x1.1c128p+8,          -0x1.212a8p+10,        0x1.0fa76p+11,         -0x1.97d6bp+10};

  /// |j1(x) + i y1(x)| sqrt(x) = P(1 / x^2), to 2^-53.8.
  static constexpr double far_amplitude1[] = {
      0x1.9884533d43651p-1, 0x1.32633e6deea63p-3, -0x1.3bf6582f383a8p-3, 0x1.48fa062041838p-1, -0x1.8b20cp+2,
      0x1.a49ddp+6,         -0x1.46a4p+11,        0x1.13575p+16,         -0x1.2cf0dp+20};

  /// (arg(j1(x) + i y1(x)) - x + 3 pi / 4) x = P(1 / x^2), to 2^-53.7.
  static constexpr double far_phase1[] = {0x1.7ffffffffff06p-2,  -0x1.4ffffffc90981p-3, 0x1.7bccbea7357eap-2,
                                          -0x1.2f41d47f89bcfp+1, 0x1.e852ap+4,          -0x1.39df3p+9,
                                          0x1.def4bp+13,         -0x1.fc4f6p+17};
};

} // namespace kernelc::detail::math
