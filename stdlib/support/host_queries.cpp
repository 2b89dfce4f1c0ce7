// What libraries ask about the machine. The answers are the "C" locale, and a processor with no extensions.

#include <clocale>
#include <initializer_list>

namespace {

constexpr char none[] = "";
constexpr char point[] = ".";
constexpr char unavailable = 127;

constexpr std::lconv make_c_locale() {
  std::lconv locale{};
  for (char** text : {&locale.thousands_sep, &locale.grouping, &locale.int_curr_symbol,
                      &locale.currency_symbol, &locale.mon_decimal_point, &locale.mon_thousands_sep,
                      &locale.mon_grouping, &locale.positive_sign, &locale.negative_sign})
    *text = const_cast<char*>(none);
  for (char* number :
       {&locale.int_frac_digits, &locale.frac_digits, &locale.p_cs_precedes, &locale.p_sep_by_space,
        &locale.n_cs_precedes, &locale.n_sep_by_space, &locale.p_sign_posn, &locale.n_sign_posn,
        &locale.int_p_cs_precedes, &locale.int_p_sep_by_space, &locale.int_n_cs_precedes,
        &locale.int_n_sep_by_space, &locale.int_p_sign_posn, &locale.int_n_sign_posn})
    *number = unavailable;
  locale.decimal_point = const_cast<char*>(point);
  return locale;
}

constexpr std::lconv c_locale = make_c_locale();

} // namespace

extern "C" {

std::lconv* localeconv() noexcept { return const_cast<std::lconv*>(&c_locale); }

// What `__builtin_cpu_supports` and its kin read.
extern const unsigned __cpu_model[4] = {};
extern const unsigned __cpu_features2[3] = {};
void __cpu_indicator_init() {}
}
