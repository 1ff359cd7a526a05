/* The commonest spellings of numbers, read eight digits at a time. These load past the end of the
 * text, so it must be padded, and they decline whatever they are not sure of. */
#ifndef WEIR_FORMATS_DIGITS_H
#define WEIR_FORMATS_DIGITS_H

#include <endian.h>
#include <string.h>

#include <weir/type.h>

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static const int64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, 1000000000};

/* Eight characters, the first in the lowest byte, with each digit as its value. */
static inline uint64_t digits_load(const char *text)
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return le64toh(word) ^ EVERY_BYTE('0');
}

/* The first `count` of them, from 1 to 8, after leading zeros. */
static inline uint64_t digits_load_first(const char *text, size_t count)
{
    return digits_load(text) << (64 - 8 * count);
}

/* Nonzero if any byte is over 9. Its lowest set bit is in the first such byte. */
static inline uint64_t digits_faults(uint64_t word)
{
    return (word | (word + EVERY_BYTE(0x76))) & EVERY_BYTE(0x80);
}

/* Each step joins neighbours: digits into pairs, pairs into fours, fours into the whole. */
static inline int64_t digits_value(uint64_t word)
{
    word = (word * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return (int64_t)(word * (UINT64_C(10000) << 32 | 1) >> 32);
}

/* Digits alone, for a value up to INT64_MAX. */
static inline bool digits_read(const char *text, size_t length, int64_t *value)
{
    if (length - 1 < 8) {
        uint64_t word = digits_load_first(text, length);
        *value = digits_value(word);
        return !digits_faults(word);
    }
    if (length - 1 < 16) {
        uint64_t high = digits_load_first(text, length - 8);
        uint64_t low = digits_load(text + length - 8);
        *value = digits_value(high) * powers_of_ten[8] + digits_value(low);
        return !(digits_faults(high) | digits_faults(low));
    }
    if (length - 1 < 19) {
        uint64_t top = digits_load_first(text, length - 16);
        uint64_t high = digits_load(text + length - 16);
        uint64_t low = digits_load(text + length - 8);
        if (digits_faults(top) | digits_faults(high) | digits_faults(low)) {
            return false;
        }
        uint64_t upper = (uint64_t)(digits_value(top) * powers_of_ten[8] + digits_value(high));
        return !__builtin_add_overflow(upper * powers_of_ten[8], digits_value(low), value);
    }
    return false;
}

/* Digits, `mark` and up to nine more digits. */
struct fixed_point {
    int64_t whole;
    int64_t fraction;
    size_t places;
};

static inline bool digits_read_fixed(weir_str text, char mark, struct fixed_point *fixed)
{
    uint64_t faults = digits_faults(digits_load(text.data));
    size_t at = 0;
    if (!faults) {
        at = 8;
        faults = digits_faults(digits_load(text.data + at)) | UINT64_C(1) << 63;
    }
    at += (size_t)__builtin_ctzll(faults) / 8;
    fixed->places = text.length - at - 1;
    return at < text.length && fixed->places <= 9 && text.data[at] == mark &&
           digits_read(text.data, at, &fixed->whole) &&
           digits_read(text.data + at + 1, fixed->places, &fixed->fraction);
}

/* An integer, or a decimal with `mark`. A decimal is the quotient of two exact doubles, so it is
 * rounded correctly. */
static inline bool digits_read_number(weir_str text, char mark, weir_number *number)
{
    bool negative = text.length > 0 && text.data[0] == '-';
    text.data += negative;
    text.length -= negative;
    int64_t integer = 0;
    if (digits_read(text.data, text.length, &integer)) {
        number->integer = negative ? -integer : integer;
        number->form = WEIR_INTEGER;
        return true;
    }
    struct fixed_point fixed;
    if (text.length > 16 || !mark || !digits_read_fixed(text, mark, &fixed)) {
        return false;
    }
    int64_t scale = powers_of_ten[fixed.places];
    double real = (double)(fixed.whole * scale + fixed.fraction) / (double)scale;
    number->real = negative ? -real : real;
    number->form = WEIR_REAL;
    return true;
}

#endif
