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

  /// e^x - 1 = x + x^2 P(x), to 2^-28.3.
  static constexpr float exp[] = {0x1.fffffcp-2F, 0x1.555492p-3F, 0x1.5558aap-5F, 0x1.123988p-7F,
                                  0x1.6a5412p-10F};

  /// e^x - 1 = x + x^2 P(x), to 2^-26.1.
  static constexpr float expm1[] = {0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555718p-5F, 0x1.12279ep-7F,
                                    0x1.6b7114p-10F};

  /// log(1 + x) = x + x^2 P(x), to 2^-27.8.
  static constexpr float log[] = {-0x1.fffff8p-2F, 0x1.55555p-2F,   -0x1.000434p-2F,
                                  0x1.99a412p-3F,  -0x1.542534p-3F, 0x1.226e8ep-3F,
                                  -0x1.0f45cp-3F,  0x1.085f24p-3F,  -0x1.3822a6p-4F};

  /// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), to 2^-36.8.
  static constexpr float precise_log[] = {0x1.999ap-7F, 0x1.24528p-9F, 0x1.dfa11cp-12F};

  /// sin(x) = x + x^3 P(x^2), to 2^-27.8.
  static constexpr float sin[] = {-0x1.555544p-3F, 0x1.1106c4p-7F, -0x1.991adp-13F};

  /// cos(x) = 1 + x^2 P(x^2), to 2^-32.7.
  static constexpr float cos[] = {-0x1p-1F, 0x1.55554ap-5F, -0x1.6c0c1p-10F, 0x1.99dc72p-16F};

  /// tan(x) = x + x^3 P(x^2), to 2^-25.5.
  static constexpr float tan[] = {0x1.5554c8p-2F, 0x1.11325ep-3F, 0x1.b4f12p-5F,
                                  0x1.949766p-6F, 0x1.611fd6p-9F, 0x1.3bd60ep-7F};

  /// asin(x) = x + x^3 P(x^2), to 2^-29.0.
  static constexpr float asin[] = {0x1.555526p-3F, 0x1.33492ep-4F, 0x1.6a5a5p-5F,
                                   0x1.1698a2p-5F, 0x1.ba637ep-8F, 0x1.84ea64p-5F};

  /// atan(x) = x + x^3 P(x^2), to 2^-25.8.
  static constexpr float atan[] = {-0x1.5554dcp-2F, 0x1.9978eap-3F, -0x1.230a7ap-3F, 0x1.b4ddbcp-4F,
                                   -0x1.354eb4p-4F, 0x1.61e9aep-5F, -0x1.0c120ap-6F, 0x1.7e9c24p-9F};

  /// sinh(x) = x + x^3 P(x^2), to 2^-25.3.
  static constexpr float sinh[] = {0x1.555598p-3F, 0x1.10f768p-7F, 0x1.ab3fdp-13F};

  /// tanh(x) = x + x^3 P(x^2), to 2^-27.7.
  static constexpr float tanh[] = {-0x1.555534p-2F, 0x1.110756p-3F, -0x1.b8415ep-5F, 0x1.52428cp-6F,
                                   -0x1.764f96p-8F};

  /// erf(x) = x + x P(x^2), to 2^-29.4.
  static constexpr float small_erf[] = {0x1.06eba8p-3F, -0x1.81274p-2F,  0x1.ce2d4cp-4F, -0x1.b7fe18p-6F,
                                        0x1.54294ep-8F, -0x1.a4e32p-11F, 0x1.4bbd42p-14F};

  /// log2(erfc(1 + x)) = P(x), to 2^-27.7.
  static constexpr float large_erf[] = {-0x1.558eaep+1F, -0x1.e7530cp+1F, -0x1.376596p+0F, -0x1.e95b36p-5F,
                                        0x1.cb3c26p-7F,  -0x1.3e681p-9F,  0x1.b6981cp-13F};

  /// (1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 4) / (x + 4)), to 2^-24.1.
  static constexpr float erfc[] = {0x1.dd2c8ap-3F,  -0x1.1df12cp-3F, 0x1.f8059cp-7F,  0x1.16c90ap-4F,
                                   -0x1.9e1638p-4F, 0x1.81278ep-4F,  -0x1.0d52c6p-4F, 0x1.2b0208p-5F,
                                   -0x1.2883d6p-6F, 0x1.2409f6p-8F};

  /// lgamma(2 + x) = x P(x), to 2^-25.7.
  static constexpr float lgamma[] = {0x1.b0ee6p-2F,    0x1.4a34ccp-2F,   -0x1.13e024p-4F,
                                     0x1.5136cap-6F,   -0x1.e2e0eap-8F,  0x1.7d28e6p-9F,
                                     -0x1.6ccf12p-10F, -0x1.9458cep-14F, -0x1.a2d8d4p-11F};

  /// 1 / tgamma(1 + x) = 1 + x P(x), to 2^-28.3.
  static constexpr float inverse_gamma[] = {0x1.2788dp-1F,  -0x1.4fcf44p-1F, -0x1.581832p-5F,
                                            0x1.5513e6p-3F, -0x1.59853cp-5F, -0x1.3c4022p-7F,
                                            0x1.d165cep-8F, -0x1.1614b6p-10F};

  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-29.3.
  static constexpr float stirling[] = {0x1.555546p-4F, -0x1.6a1b3cp-9F};

  /// sin(pi x) / pi = x + x^3 P(x^2), to 2^-27.2.
  static constexpr float sine_of_turns[] = {-0x1.a51a5ap+0F, 0x1.9f993cp-1F, -0x1.8607dp-3F, 0x1.950198p-6F};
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

  /// e^x - 1 = x + x^2 P(x), to 2^-57.9.
  static constexpr double exp[] = {0x1.000000000000ap-1,  0x1.5555555555505p-3,  0x1.55555555506bcp-5,
                                   0x1.111111112527p-7,   0x1.6c16c18477fabp-10, 0x1.a01a0137974ap-13,
                                   0x1.a019995979023p-16, 0x1.71df08f636f7cp-19, 0x1.28ae047cca88dp-22,
                                   0x1.adaae433c50e2p-26};

  /// e^x - 1 = x + x^2 P(x), to 2^-61.5.
  static constexpr double expm1[] = {0x1p-1,
                                     0x1.5555555555559p-3,
                                     0x1.555555555554ep-5,
                                     0x1.111111110f654p-7,
                                     0x1.6c16c16c1a3bep-10,
                                     0x1.a01a01b003f99p-13,
                                     0x1.a01a019055909p-16,
                                     0x1.71ddf80e00cap-19,
                                     0x1.27e50e707b4a2p-22,
                                     0x1.af5f2f021399dp-26,
                                     0x1.1f216c9439929p-29};

  /// 2^x = 1 + x P(x), to 2^-57.4.
  static constexpr double exp2[] = {0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a4p-3,  0x1.c6b08d704a133p-5,
                                    0x1.3b2ab6fba01a3p-7,  0x1.5d87fe789d584p-10, 0x1.4309130ec2dd3p-13,
                                    0x1.ffcbfc6b70721p-17, 0x1.62bfc7cbb4d47p-20, 0x1.b5251aa059942p-24,
                                    0x1.e61b09d22f3f8p-28, 0x1.e97c98f78b5e5p-32};

  /// 2 atanh(x / 2) = x + x^3 P(x^2), to 2^-59.5.
  static constexpr double log[] = {0x1.5555555555592p-4,  0x1.999999997ff33p-7,  0x1.24924941dfd82p-9,
                                   0x1.c71c521525fe6p-12, 0x1.74663cdf3fdc9p-14, 0x1.39a1e6cc4b584p-16,
                                   0x1.2f03f28bd75afp-18};

  /// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), to 2^-66.3.
  static constexpr double precise_log[] = {
      0x1.9999999999b3p-7,   0x1.2492492457d6p-9,   0x1.c71c722d676e5p-12, 0x1.745ce9e26870fp-14,
      0x1.3b1eec5462745p-16, 0x1.0f7fe028cb23cp-18, 0x1.0e431d92f9f9cp-20};

  /// sin(x) = x + x^3 P(x^2), to 2^-57.9.
  static constexpr double sin[] = {-0x1.5555555555549p-3, 0x1.111111110f877p-7,  -0x1.a01a019c0d4cfp-13,
                                   0x1.71de357208348p-19, -0x1.ae5e60cfcad4p-26, 0x1.5d913e799fe1fp-33};

  /// cos(x) = 1 + x^2 P(x^2), to 2^-63.9.
  static constexpr double cos[] = {-0x1p-1,
                                   0x1.555555555554bp-5,
                                   -0x1.6c16c16c1500fp-10,
                                   0x1.a01a019c8e04fp-16,
                                   -0x1.27e4f7f067a9p-22,
                                   0x1.1ee9dace8e2a2p-29,
                                   -0x1.8fa5e6a399febp-37};

  /// asin(x) = x + x^3 P(x^2), to 2^-54.3.
  static constexpr double asin[] = {0x1.5555555555a4ap-3, 0x1.333333329b7ffp-4, 0x1.6db6dbd31104cp-5,
                                    0x1.f1c6fa67017ep-6,  0x1.6e8effc91ecf5p-6, 0x1.1c1856b1e0b82p-6,
                                    0x1.ce393987877bdp-7, 0x1.57e1f976b1853p-7, 0x1.f43bbacd04373p-7,
                                    -0x1.72dfb6a83036p-7, 0x1.bc118a8576989p-5, -0x1.fbfa9a111a751p-5,
                                    0x1.c73bdc22ce9dbp-5};

  /// atan(x) = x + x^3 P(x^2), to 2^-55.0.
  static constexpr double atan[] = {
      -0x1.555555555544bp-2,  0x1.9999999983ff2p-3, -0x1.2492491f9e861p-3, 0x1.c71c709d60e51p-4,
      -0x1.745d0225aeeb4p-4,  0x1.3b12b273a079ep-4, -0x1.110899b37629p-4,  0x1.e177f4784455dp-5,
      -0x1.ad32327173e73p-5,  0x1.7ee2635360318p-5, -0x1.4f418ed509601p-5, 0x1.170f9ce261046p-5,
      -0x1.a715ece7b0bcbp-6,  0x1.161b2f21e8d8ap-6, -0x1.2cdd77d07eec8p-7, 0x1.f933b37ba5002p-9,
      -0x1.30ff6a9454f7ap-10, 0x1.d36c96418f51p-13, -0x1.53a392a857528p-16};

  /// sinh(x) = x + x^3 P(x^2), to 2^-61.8.
  static constexpr double sinh[] = {0x1.5555555555555p-3, 0x1.1111111111153p-7,  0x1.a01a01a017d11p-13,
                                    0x1.71de3a527757p-19, 0x1.ae645e372ea8ep-26, 0x1.611d8f674501dp-33,
                                    0x1.b3dca116e5ff6p-41};

  /// -log(erfc(x)) = x + x P(x), to 2^-55.4.
  static constexpr double erf[] = {
      0x1.06eba8214db68p-3,   0x1.45f306dc9c8cfp-1,   0x1.a4f4e2a1aa6eap-4,   -0x1.39668590be068p-6,
      -0x1.b6b6a0e1bb0f8p-13, 0x1.bca6912ebeb34p-10,  -0x1.3566361ed14c8p-11, 0x1.b298d1e2525a6p-16,
      0x1.0e342744785a6p-14,  -0x1.f03aa0a446daep-16, 0x1.a9c2133b88a7cp-19,  0x1.a428325252b77p-19,
      -0x1.1125b007e6c42p-19, 0x1.31a05f5ff0ee8p-21,  -0x1.79eb91dfb9474p-27, -0x1.1b985b25e2d5ap-24,
      0x1.29ed59437f6a6p-25,  -0x1.730ea63584dd6p-27, 0x1.4526edbfc9be9p-29,  -0x1.9e658d52b37acp-32,
      0x1.7b3677aec25ddp-35,  -0x1.da87bea99c7e3p-39, 0x1.6c7280fbbc8a5p-43,  -0x1.036e9ed2667c5p-48};

  /// (1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 4) / (x + 4)), to 2^-54.4.
  static constexpr double erfc[] = {
      0x1.dd2c8b74febf8p-3,   -0x1.1df1ad154a2a3p-3,  0x1.f7f5df66fb6ccp-7,   0x1.16ecefcfa6533p-4,
      -0x1.9ddb23c3db281p-4,  0x1.7fee004df0aaep-4,   -0x1.0fb06dff7255bp-4,  0x1.3079edfa01ae4p-5,
      -0x1.09623851a08cp-6,   0x1.49c671c8c907ap-8,   -0x1.8d4ac3c1ff13p-11,  -0x1.a1ded1df31f9dp-13,
      0x1.3be2e52f9fee8p-13,  -0x1.995d14de1a3c4p-16, -0x1.78f2cd91a4deep-17, 0x1.7f1982579ebbfp-18,
      0x1.501cf063d80f3p-22,  -0x1.b817ada0ed15dp-21, 0x1.e155e857513abp-25,  0x1.b40b1bd4fccb1p-24,
      -0x1.205e252128069p-27, -0x1.241ca01f292d6p-27};

  /// lgamma(2 + x) = x P(x), to 2^-56.3.
  static constexpr double lgamma[] = {
      0x1.b0ee6072093cep-2,   0x1.4a34cc4a60fa6p-2,  -0x1.13e001a557553p-4,  0x1.51322ac7d8b5bp-6,
      -0x1.e404fc21d41e4p-8,  0x1.7add6eacbbd02p-9,  -0x1.38ac5bfcbb6f5p-10, 0x1.0b36b015d00bap-11,
      -0x1.d3fd73f839b23p-13, 0x1.a1271ccc0e852p-14, -0x1.78d3fb633237fp-15, 0x1.584df97b87f58p-16,
      -0x1.3ddfdb1305d2p-17,  0x1.1759408065af2p-18, -0x1.2b33aa9167998p-19, 0x1.e0b2edf483708p-20,
      0x1.3a8de25f914c8p-19,  0x1.0fc3dec09caap-18,  0x1.5de4d28e31c26p-19,  0x1.e158bfdb7e583p-21};

  /// 1 / tgamma(1 + x) = 1 + x P(x), to 2^-58.0.
  static constexpr double inverse_gamma[] = {
      0x1.2788cfc6fb619p-1,   -0x1.4fcf4026afa26p-1,  -0x1.5815e8fa2719bp-5,  0x1.5512320b43367p-3,
      -0x1.59af103c2f166p-5,  -0x1.3b4af282dd16ep-7,  0x1.d919c5245aaf5p-8,   -0x1.317113a50cf55p-10,
      -0x1.c364f927ee609p-13, 0x1.0c8ab33728fc8p-13,  -0x1.51cf9a59fb79bp-16, -0x1.5038e964e31c8p-20,
      0x1.30617baa813c3p-20,  -0x1.aecba6411f47fp-23, 0x1.353a3832deecbp-28};

  /// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, to 2^-58.6.
  static constexpr double stirling[] = {0x1.5555555555545p-4,  -0x1.6c16c16b2d39cp-9,
                                        0x1.a019fa34f6676p-11, -0x1.380d075f267b3p-11,
                                        0x1.b68cd6e4bdce2p-11, -0x1.ac3f79bfa1a01p-10};

  /// sin(pi x) / pi = x + x^3 P(x^2), to 2^-61.3.
  static constexpr double sine_of_turns[] = {
      -0x1.a51a6625307d3p+0, 0x1.9f9cb402bc429p-1,  -0x1.86a8e4720a1dcp-3,  0x1.ac6805cc89aa3p-6,
      -0x1.33816997c039p-9,  0x1.3746a186a9e13p-13, -0x1.d3e6a46a53be3p-18, 0x1.07438071b74cap-22};
};

} // namespace kernelc::detail::math
