#include "operators/formats/decode/json_scalars.h"

#include "operators/formats/text/number.h"
#include "operators/formats/text/str.h"

/* Any integer this short fits 64 bits. */
#define SHORT_INTEGER 18

static bool is_punctuation(char c)
{
    return is_space(c) || c == ',' || c == ':' || c == '{' || c == '}' || c == '[' || c == ']';
}

static const char *end_of_token(const char *at, const char *end)
{
    if (*at != '"') {
        while (at < end && !is_punctuation(*at)) {
            at++;
        }
        return at;
    }
    for (at++; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
    }
    return at + (at < end);
}

weir_str json_first_scalar(weir_str text)
{
    const char *end = str_end(text);
    for (const char *at = text.data; at < end;) {
        if (is_punctuation(*at)) {
            at++;
            continue;
        }
        weir_str token = str_between(at, end_of_token(at, end));
        for (at = str_end(token); at < end && is_space(*at);) {
            at++;
        }
        if (at == end || *at != ':') {
            return token;
        }
    }
    return (weir_str){0};
}

static bool needs_quotes(weir_str scalar, enum json_quoting quoting)
{
    if (number_is_numeral(scalar)) {
        return quoting == QUOTE_ALL ||
               (scalar.length > SHORT_INTEGER && !memchr(scalar.data, '.', scalar.length));
    }
    return str_equal(scalar, str_of("NaN")) || str_equal(scalar, str_of("Infinity")) ||
           str_equal(scalar, str_of("-Infinity"));
}

bool json_quote_numbers(weir_str line, enum json_quoting quoting, struct bytes *out)
{
    weir_str rest = line;
    out->length = 0;
    for (weir_str scalar; (scalar = json_first_scalar(rest)).data;) {
        const char *quote = needs_quotes(scalar, quoting) ? "\"" : "";
        bytes_add_str(out, str_between(rest.data, scalar.data));
        bytes_add_cstring(out, quote);
        bytes_add_str(out, scalar);
        bytes_add_cstring(out, quote);
        rest = str_between(str_end(scalar), str_end(line));
    }
    bytes_add_str(out, rest);
    return !out->failed && out->length > line.length;
}
