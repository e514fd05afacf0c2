// Made by scripts/math_coefficients.py. Polynomials list their lowest coefficient first.
#ifndef SKELETON_MATH_COEFFICIENTS_H
#define SKELETON_MATH_COEFFICIENTS_H

// Constants, as sums of ever smaller parts.
#define LN2_f32 0x1.62e43p-1, -0x1.05c61p-29
#define LN2_f64 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56
#define LN10_f32 0x1.26bb1cp+1, -0x1.12aabap-25
#define LN10_f64 0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53
#define LOG2E_f32 0x1.715476p+0, 0x1.4ae0cp-26
#define LOG2E_f64 0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56
#define LOG10E_f32 0x1.bcb7b2p-2, -0x1.5b235ep-27
#define LOG10E_f64 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57
#define HALF_PI_f32 0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50
#define HALF_PI_f64 0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110
#define TWO_THIRDS_f32 0x1.555556p-1, -0x1.555556p-26
#define TWO_THIRDS_f64 0x1.5555555555555p-1, 0x1.5555555555555p-55
#define LN_ROOT_2PI_OVER_E_f32 0x1.acfe3ap-2, -0x1.e6d052p-27
#define LN_ROOT_2PI_OVER_E_f64 0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56

// Binary fractions, 64 bits at a time. That of 2 / pi starts with its integer part.
#define QUARTER_PI_BITS 0xc90fdaa22168c234
#define TWO_OVER_PI_BITS                                                                                     \
    0x0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, \
        0x6492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,   \
        0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,  \
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab

// exp(x) = 1 + x + x^2 P(x), for |x| <= ln(2) / 2
#define EXP_f32 0x1p-1, 0x1.555556p-3, 0x1.5554c4p-5, 0x1.111098p-7, 0x1.6d62e4p-10, 0x1.a19668p-13
#define EXP_f64                                                                                      \
    0x1p-1, 0x1.5555555555558p-3, 0x1.5555555555559p-5, 0x1.111111110fac8p-7, 0x1.6c16c16c149f7p-10, \
        0x1.a01a01ae6966dp-13, 0x1.a01a01af4ae39p-16, 0x1.71ddfbc767eddp-19, 0x1.27e4c8324f9a9p-22,  \
        0x1.af5923f202ad6p-26, 0x1.1f91f40837edfp-29

// 2 atanh(s) = 2 s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2)
#define LOG_f32 0x1.55557ap-1, 0x1.995e78p-2, 0x1.31ea72p-2
#define LOG_f64                                                                             \
    0x1.5555555555593p-1, 0x1.999999997f858p-2, 0x1.24924942431d3p-2, 0x1.c71c51c23aafep-3, \
        0x1.74664e61b322ap-3, 0x1.39a015d04c74dp-3, 0x1.2f16c57b2eebap-3

// The same, as 2 s + 2/3 s^3 + s^5 P(s^2)
#define LOG_FINE_f32 0x1.999ap-2, 0x1.245252p-2, 0x1.dfaaap-3
#define LOG_FINE_f64                                                                        \
    0x1.9999999999b36p-2, 0x1.2492492457168p-2, 0x1.c71c722e7d926p-3, 0x1.745ce97ffb384p-3, \
        0x1.3b1efe95cd793p-3, 0x1.0f7e2b83e10d9p-3, 0x1.0e5354acb4c02p-3

// cbrt(x), roughly, for x from 1/2 to 4
#define CBRT_f32 0x1.fdd5dp-2, 0x1.6d146ap-1, -0x1.105958p-2, 0x1.f2809ep-5, -0x1.679c44p-8
#define CBRT_f64                                                                            \
    0x1.fdd5cf27abafap-2, 0x1.6d1469da1b132p-1, -0x1.105957e477bep-2, 0x1.f2809de4f9e5dp-5, \
        -0x1.679c4302e9479p-8

// sinh(x) = x + x^3 P(x^2), for |x| <= 1
#define SINH_f32 0x1.555556p-3, 0x1.111134p-7, 0x1.9ffe92p-13, 0x1.7a15b2p-19
#define SINH_f64                                                                              \
    0x1.5555555555556p-3, 0x1.11111111110a6p-7, 0x1.a01a01a02899fp-13, 0x1.71de3a465b07bp-19, \
        0x1.ae64671b2a3bfp-26, 0x1.611a56171b4bdp-33, 0x1.b4c75c8c9bc8p-41

// sin(x) = x + x^3 P(x^2), for |x| <= 0.801
#define SIN_f32 -0x1.555544p-3, 0x1.11066ap-7, -0x1.98fd4cp-13
#define SIN_f64                                                                                 \
    -0x1.5555555555545p-3, 0x1.111111110f242p-7, -0x1.a01a019b48bd4p-13, 0x1.71de34c851b33p-19, \
        -0x1.ae5ddc30598b9p-26, 0x1.5d6ad63f4bf7bp-33

// cos(x) = 1 + x^2 P(x^2), likewise
#define COS_f32 -0x1p-1, 0x1.55553cp-5, -0x1.6c0754p-10, 0x1.98ed7p-16
#define COS_f64                                                                                           \
    -0x1p-1, 0x1.5555555555535p-5, -0x1.6c16c16c13543p-10, 0x1.a01a019aa2f54p-16, -0x1.27e4f6ce192adp-22, \
        0x1.1ee92fb55b755p-29, -0x1.8f565a2ed2dd8p-37

// tan(x) = x + x^3 P(x^2), for |x| <= 0.801
#define TAN_f32 \
    0x1.555564p-2, 0x1.110c62p-3, 0x1.bb11c4p-5, 0x1.5a7bf8p-6, 0x1.6e9d86p-7, -0x1.7adc62p-12, 0x1.2d7d32p-8
#define TAN_f64                                                                                      \
    0x1.5555555555497p-2, 0x1.111111111e2a5p-3, 0x1.ba1ba1b00b346p-5, 0x1.664f4a75d4b89p-6,          \
        0x1.226dfc36316f8p-7, 0x1.d6dc42935a87ep-9, 0x1.7d36f2444acc3p-10, 0x1.3927055ce8826p-11,    \
        0x1.c4db3e0d29d22p-13, 0x1.39a3a4af9583bp-13, -0x1.74b5e161c302fp-15, 0x1.bb8e7993f195ep-14, \
        -0x1.c105287d17b85p-15, 0x1.8059ab773e065p-16

// asin(x) = x + x^3 P(x^2), for |x| <= 0.5
#define ASIN_f32 0x1.5555c8p-3, 0x1.3301e4p-4, 0x1.747e42p-5, 0x1.8c288p-6, 0x1.596cfp-5
#define ASIN_f64                                                                               \
    0x1.555555555539p-3, 0x1.333333336e7cdp-4, 0x1.6db6db427c427p-5, 0x1.f1c72c388338bp-6,     \
        0x1.6e89f44887588p-6, 0x1.1c6be147b2a7p-6, 0x1.c6fdc70c45311p-7, 0x1.8ec2e351ad2b7p-7, \
        0x1.abcff35b561ep-8, 0x1.3ff467f1f8fep-6, -0x1.09d2f00352e05p-6, 0x1.056d660dae974p-5

// atan(x) = x + x^3 P(x^2), for |x| <= 1
#define ATAN_f32                                                                                 \
    -0x1.55553ep-2, 0x1.9991fcp-3, -0x1.2421b4p-3, 0x1.c099eep-4, -0x1.583466p-4, 0x1.dac964p-5, \
        -0x1.fed07cp-6, 0x1.65a58p-7, -0x1.d62e8ep-10
#define ATAN_f64                                                                                  \
    -0x1.5555555555526p-2, 0x1.9999999995554p-3, -0x1.249249237e4b8p-3, 0x1.c71c717f9cbedp-4,     \
        -0x1.745d11ab74464p-4, 0x1.3b13667b44712p-4, -0x1.110e50438bdcap-4, 0x1.e1bb9cbc63199p-5, \
        -0x1.ae5e4ab49b829p-5, 0x1.82da57fc52353p-5, -0x1.59a2c271119dp-5, 0x1.2c2bf5a71a6b2p-5,  \
        -0x1.e9f2bf2acf1b8p-6, 0x1.683422eb51f5ap-6, -0x1.c780084776012p-7, 0x1.d7a3783483b75p-8, \
        -0x1.7a23dc29d1058p-9, 0x1.b3dccdf1dbbf5p-11, -0x1.3f1ce096cc2e3p-13, 0x1.bbc5b0ed987eep-17

// erf(x) = x + x P(x^2), for |x| <= 1
#define ERF_f32                                                                                  \
    0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2d2p-4, -0x1.b7fbb4p-6, 0x1.5419f6p-8, -0x1.a485f2p-11, \
        0x1.4ae4e8p-14
#define ERF_f64                                                                                      \
    0x1.06eba8214db68p-3, -0x1.812746b0379c2p-2, 0x1.ce2f21a041016p-4, -0x1.b82ce3120627dp-6,        \
        0x1.565bccfa9a214p-8, -0x1.c02db072e8c99p-11, 0x1.f9a2bf7322fb8p-14, -0x1.f4ca948fc352dp-17, \
        0x1.b9827ad652abfp-20, -0x1.5c16e1ff37386p-23, 0x1.d7848f21f8f3ap-27, -0x1.acdff456e7a5ap-31

// erf(1 + x) = 1 - exp(P(x)), until that rounds to 1
#define LOG_ERFC_f32                                                                               \
    -0x1.d97fcp+0, -0x1.51c9aap+1, -0x1.afad34p-1, -0x1.53f93cp-5, 0x1.441aaep-7, -0x1.deb6d4p-10, \
        0x1.852b38p-13
#define LOG_ERFC_f64                                                                                  \
    -0x1.d97fbf27aa2a1p+0, -0x1.51c9b0006c21ap+1, -0x1.afabc11a2afe8p-1, -0x1.5477f099b5ba3p-5,       \
        0x1.48c9d37f97d1ap-7, -0x1.033f5a0eeb60ep-9, 0x1.f1b0498725095p-13, 0x1.b92df0777fe72p-16,    \
        -0x1.c852d74bab4f6p-16, 0x1.4484e46597a73p-17, -0x1.1e26834edfbafp-19, 0x1.b7e7f4ac53a06p-23, \
        0x1.f226653582c61p-25, -0x1.1ec37ac469a2p-25, 0x1.24a1a4d00a231p-27, -0x1.6a7d3018dda91p-30,  \
        0x1.064fdd0685dbap-33, -0x1.5635b67d5a9ebp-38

// (1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 2) / (x + 2)), from 0 until erfc underflows
#define ERFC_f32                                                                                \
    0x1.1ba03ap-2, -0x1.7bf5fap-4, -0x1.540856p-3, 0x1.4ffacp-3, -0x1.bc08acp-5, -0x1.0767cp-7, \
        0x1.1ae5f2p-7, 0x1.487222p-10, -0x1.48ddeap-10, -0x1.66886p-12, 0x1.453104p-15
#define ERFC_f64                                                                                       \
    0x1.1ba03889de54ep-2, -0x1.7bf5ec170063p-4, -0x1.5407bebf3248ep-3, 0x1.4ffa1e14e2716p-3,           \
        -0x1.bc2b956193879p-5, -0x1.0742340469edfp-7, 0x1.1dd2ec8e6f22dp-7, 0x1.4d461d1e4b918p-10,     \
        -0x1.7de51ffc2fa32p-10, -0x1.dc692ff73faa6p-12, 0x1.b0c8432e5d4f4p-13, 0x1.3cc08567a9d91p-13,  \
        -0x1.9478860a98cd3p-20, -0x1.3189c6e8458cap-15, -0x1.c5228b95bbd7ap-17, 0x1.f1c2c83071e77p-19, \
        0x1.6088d4ae42ad6p-18, 0x1.95c8595704d16p-20, -0x1.8fdb9cdd538dp-21, -0x1.c99b78b601336p-21,   \
        -0x1.c12b2c2144375p-23, 0x1.5dacdd7afd94dp-23, 0x1.119e556cf56d6p-23, 0x1.adb68b788b9fcp-28,   \
        -0x1.7067d1945b916p-26, -0x1.a2e8cd34ebc3dp-28

// lgamma(x) = (x - 1/2) ln(x) - x + ln(2 pi) / 2 + P(1 / x^2) / x, for x >= 12
#define STIRLING_f32 0x1.555552p-4, -0x1.6b30e6p-9
#define STIRLING_f64                                                                            \
    0x1.555555555553fp-4, -0x1.6c16c16a1e7b4p-9, 0x1.a019e8add4014p-11, -0x1.37f3306f42791p-11, \
        0x1.a6e28cc3765e5p-11

// 1 / gamma(1 + t) = 1 + t^2 EVEN(t^2) + t ODD(t^2), for |t| <= 1/2
#define GAMMA_EVEN_f32                                                                                      \
    -0x1.4fcf4p-1, -0x1.357d16p-28, 0x1.551232p-3, 0x1.68737ep-32, -0x1.3b4af2p-7, -0x1.07021ep-32,         \
        -0x1.317114p-10, 0x1.2fb3e6p-35, 0x1.0c8aa8p-13, -0x1.cba7fcp-40, -0x1.5027fep-20, -0x1.4af8dap-45, \
        -0x1.af682ep-23, 0x1.1238bp-49
#define GAMMA_EVEN_f64                                                                                 \
    -0x1.4fcf4026afa2ep-1, 0x1.8a3db7a90c413p-56, 0x1.5512320b43fbep-3, 0x1.77e9bfd851c8p-57,          \
        -0x1.3b4af28483e21p-7, -0x1.38dbcf6550cbap-61, -0x1.317112ce3a2a8p-10, 0x1.0b48d3de33daep-64,  \
        0x1.0c8a78cd9f9d2p-13, -0x1.61d60e70c8159p-67, -0x1.4fad41fc34fbap-20, -0x1.ed0450d022f04p-74, \
        -0x1.b9986666c22ap-23, -0x1.83f7657151152p-77, 0x1.57bc3fc388d27p-28, -0x1.eb66eb877686fp-82,  \
        0x1.cae767552f2a4p-34, -0x1.5ee143343c306p-88, -0x1.0423b90bb4a27p-38, -0x1.7ff05e2b723efp-93, \
        -0x1.72d013732da6bp-46, -0x1.c28131d31c9bdp-100, 0x1.6209ca16cd93ap-50, 0x1.0a7cb8bfdaf11p-104

// Each coefficient of these two is a pair.
#define GAMMA_ODD_f32                                                                                    \
    0x1.2788dp-1, -0x1.c824f4p-28, -0x1.5815e8p-5, -0x1.f44f1p-30, -0x1.59af1p-5, -0x1.e097d2p-32,       \
        0x1.d919c6p-8, -0x1.e2302p-33, -0x1.c364dap-13, -0x1.13971ap-40, -0x1.51d558p-16, 0x1.1266cp-42, \
        0x1.316e8ap-20, 0x1.265a78p-45
#define GAMMA_ODD_f64                                                                                 \
    0x1.2788cfc6fb619p-1, -0x1.6cb90701fbfaap-58, -0x1.5815e8fa27048p-5, 0x1.b85ea59bc24a8p-60,       \
        -0x1.59af103c34092p-5, -0x1.ef8da023a1655p-59, 0x1.d919c527f60b2p-8, -0x1.a9171602e8029p-62,  \
        -0x1.c364fe6f1563dp-13, 0x1.67261e9111ba5p-69, -0x1.51ce8af47eabep-16, 0x1.6789403255f1bp-77, \
        0x1.302509dbc0de5p-20, -0x1.e32fc83cd6b75p-74, 0x1.a44b7ba22c1bfp-28, 0x1.faa8f7005062fp-82,  \
        -0x1.44b4cedc7abc6p-30, 0x1.58b6af65f6802p-87, 0x1.11d0654fc5193p-37, 0x1.8491cb642dbe9p-91,  \
        0x1.1f202ef68a64fp-41, 0x1.fd2622eb96bep-95, -0x1.817e52b3ebf41p-48, 0x1.0edbc9d9de68bp-102,  \
        -0x1.0b07950c0b63bp-53, -0x1.e68dc14b7756cp-107

#endif
