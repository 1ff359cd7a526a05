#include "operators/formats/text/shim.h"

#include <charconv>
#include <cmath>

#include <simdjson.h>

namespace
{

template <typename... Arguments> size_t format(char *text, Arguments... arguments)
{
    return static_cast<size_t>(std::to_chars(text, text + NUMBER_TEXT_SIZE, arguments...).ptr -
                               text);
}

/* Left to itself, to_chars writes 100000 as 1e+05. */
template <typename Real> size_t format_real(char *text, Real real)
{
    bool moderate = std::abs(real) >= 1e-6 && std::abs(real) < 1e16;
    return moderate ? format(text, real, std::chars_format::fixed) : format(text, real);
}

} // namespace

bool shim_parse_real(weir_str text, double *real)
{
    auto [end, error] = std::from_chars(text.data, text.data + text.length, *real);
    return error == std::errc() && end == text.data + text.length;
}

size_t shim_format_integer(char *text, int64_t integer)
{
    return format(text, integer);
}

size_t shim_format_unsigned(char *text, uint64_t natural)
{
    return format(text, natural);
}

size_t shim_format_real(char *text, double real)
{
    return format_real(text, real);
}

size_t shim_format_float(char *text, float real)
{
    return format_real(text, real);
}

bool shim_is_utf8(weir_str text)
{
    return simdjson::validate_utf8(text.data, text.length);
}
