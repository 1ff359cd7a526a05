#include "operators/formats/decode/json_shape.h"

#include "operators/formats/decode/digits.h"
#include "operators/formats/decode/json_scalars.h"
#include "operators/formats/text/shim.h"
#include "operators/formats/text/str.h"

/* simdjson refuses numbers that overflow, and these are too short to. */
#define MOST_WHOLE_DIGITS 18
#define MOST_PLACES 64

/* ---- Learning ---- */

/* Writes the line to `probe` with each scalar replaced by its number. */
static bool find_frame(struct json_shape *shape, weir_str line, struct bytes *probe)
{
    const char *at = line.data;
    for (size_t i = 0; i <= MOST_SCALARS; i++) {
        weir_str scalar = json_first_scalar(str_between(at, str_end(line)));
        shape->frame[i] = str_between(at, scalar.data ? scalar.data : str_end(line));
        bytes_add_str(probe, shape->frame[i]);
        if (!scalar.data) {
            shape->scalar_count = i;
            return !probe->failed;
        }
        char number[NUMBER_TEXT_SIZE];
        bytes_add(probe, number, shim_format_unsigned(number, i));
        at = str_end(scalar);
    }
    return false;
}

bool json_shape_learn(struct json_shape *shape, struct json_parser *parser, weir_str line,
                      struct json_member *members, size_t count)
{
    struct bytes probe = {0};
    bool learnt = count <= MOST_MEMBERS && !json_parse(parser, line) &&
                  find_frame(shape, line, &probe) && !json_parse(parser, bytes_str(&probe));
    if (learnt) {
        json_find(parser, members, count);
    }
    bytes_free(&probe);

    memset(shape->wanted, 0, sizeof shape->wanted);
    shape->scalars[MOST_SCALARS].kind = VALUE_ABSENT;
    for (size_t i = 0; learnt && i < count; i++) {
        shape->places[i] = MOST_SCALARS;
        if (members[i].value.kind == VALUE_INTEGER) {
            shape->places[i] = (size_t)members[i].value.integer;
            shape->wanted[shape->places[i]] = true;
        } else {
            learnt = members[i].value.kind == VALUE_ABSENT;
        }
    }
    return learnt;
}

/* ---- Matching. Each step returns where it stopped, or NULL. ---- */

static inline uint64_t load_word(const char *text)
{
    return digits_load(text) ^ EVERY_BYTE('0');
}

/* Only the last part of a frame has a line end, so a mismatch comes before the text runs out. */
static inline const char *skip_frame(const char *at, weir_str frame)
{
    size_t done = 0;
    for (; done + 8 < frame.length; done += 8) {
        if (load_word(at + done) != load_word(frame.data + done)) {
            return NULL;
        }
    }
    uint64_t difference = load_word(at + done) ^ load_word(frame.data + done);
    return difference << (64 - 8 * (frame.length - done)) ? NULL : at + frame.length;
}

/* Nonzero if a byte is below `limit`. Its lowest set bit is in the first such byte. */
static inline uint64_t bytes_below(uint64_t word, uint8_t limit)
{
    return (word - EVERY_BYTE(limit)) & ~word & EVERY_BYTE(0x80);
}

/* Declines escapes. */
static inline const char *take_string(const char *start, struct value *value)
{
    const char *at = start + 1;
    for (;; at += 8) {
        uint64_t word = load_word(at);
        uint64_t special = bytes_below(word ^ EVERY_BYTE('"'), 1) |
                           bytes_below(word ^ EVERY_BYTE('\\'), 1) | bytes_below(word, ' ');
        if (special) {
            at += __builtin_ctzll(special) / 8;
            break;
        }
    }
    value->kind = VALUE_TEXT;
    value->text = str_between(start + 1, at);
    return *at == '"' ? at + 1 : NULL;
}

static inline size_t count_digits(const char *start)
{
    size_t count = 0;
    uint64_t faults = 0;
    while (!(faults = digits_faults(digits_load(start + count)))) {
        count += 8;
    }
    return count + (size_t)__builtin_ctzll(faults) / 8;
}

/* An exponent is left where it is, for the frame not to match. */
static inline const char *take_number(const char *start, bool wanted, struct value *value,
                                      weir_str *spelling)
{
    const char *digits = start + (*start == '-');
    size_t whole = count_digits(digits);
    if (whole - 1 >= MOST_WHOLE_DIGITS || (*digits == '0' && whole > 1)) {
        return NULL;
    }
    const char *at = digits + whole;
    if (*at != '.') {
        value->kind = VALUE_INTEGER;
        if (wanted && digits_read(digits, whole, &value->integer) && digits > start) {
            value->integer = -value->integer;
        }
        return at;
    }
    size_t places = count_digits(at + 1);
    weir_str text = str_between(start, at + 1 + places);
    weir_number number = {0};
    if (places - 1 >= MOST_PLACES || (wanted && !digits_read_number(text, '.', &number) &&
                                      !shim_parse_real(text, &number.real))) {
        return NULL;
    }
    value->kind = VALUE_REAL;
    value->real = number.real;
    *spelling = text;
    return str_end(text);
}

static inline const char *take_word(const char *start, struct value *value)
{
    weir_str rest = {start, strlen("false")};
    bool truth = str_take(&rest, "true");
    *value = (struct value){.kind = *start == 'n' ? VALUE_NULL : VALUE_BOOL, .integer = truth};
    return truth || str_take(&rest, "false") || str_take(&rest, "null") ? rest.data : NULL;
}

size_t json_shape_match(struct json_shape *shape, weir_str text)
{
    const char *at = skip_frame(text.data, shape->frame[0]);
    for (size_t i = 0; at && i < shape->scalar_count; i++) {
        if (*at == '"') {
            at = take_string(at, &shape->scalars[i]);
        } else if (*at <= '9') {
            at = take_number(at, shape->wanted[i], &shape->scalars[i], &shape->spellings[i]);
        } else {
            at = take_word(at, &shape->scalars[i]);
        }
        at = at ? skip_frame(at, shape->frame[i + 1]) : NULL;
    }
    return at ? (size_t)(at - text.data) : 0;
}
