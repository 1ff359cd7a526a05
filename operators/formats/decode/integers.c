#include "operators/formats/decode/integers.h"

#include "operators/formats/decode/digits.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define MOST_DIGITS 16

/* Read from offset n, this shuffles n bytes to the end of a lane and zeroes those before them. */
static const int8_t right_alignment[2 * MOST_DIGITS] = {
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
};

AVX2 static inline __m256i load_lanes(const void *low, const void *high)
{
    return _mm256_loadu2_m128i(high, low);
}

/* Two cells, each as 16 digits in a lane. */
AVX2 static inline __m256i load_digits(weir_str low, weir_str high)
{
    __m256i digits = _mm256_sub_epi8(load_lanes(low.data, high.data), _mm256_set1_epi8('0'));
    return _mm256_shuffle_epi8(
        digits, load_lanes(right_alignment + low.length, right_alignment + high.length));
}

AVX2 static inline __m256i join_into_fours(__m256i digits)
{
    __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    return _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
}

AVX2 static inline __m256i read_four(weir_str a, weir_str b, weir_str c, weir_str d)
{
    const __m256i none = _mm256_set1_epi8(-1);
    if (((a.length - 1) | (b.length - 1) | (c.length - 1) | (d.length - 1)) >= MOST_DIGITS) {
        return none;
    }
    /* Packing works within lanes, so this pairing leaves the results in order. */
    __m256i first = load_digits(a, c);
    __m256i second = load_digits(b, d);
    __m256i excess = _mm256_subs_epu8(_mm256_max_epu8(first, second), _mm256_set1_epi8(9));
    if (!_mm256_testz_si256(excess, excess)) {
        return none;
    }
    __m256i fours = _mm256_packus_epi32(join_into_fours(first), join_into_fours(second));
    __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
    return _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(powers_of_ten[8])),
                            _mm256_srli_epi64(eights, 32));
}

/* Returns how many it has set. */
AVX2 static size_t read_avx2(const char *text, const uint16_t *marks, size_t width, size_t count,
                             uint64_t *values)
{
    size_t done = 0;
    for (; done + 4 <= count; done += 4, marks += 4 * width) {
        __m256i four =
            read_four(grid_cell(text, marks), grid_cell(text, marks + width),
                      grid_cell(text, marks + 2 * width), grid_cell(text, marks + 3 * width));
        _mm256_storeu_si256((__m256i *)(values + done), four);
    }
    return done;
}

#endif

void integers_read(enum csv_kernel kernel, const struct cell_grid *grid, const uint16_t *marks,
                   size_t count, uint64_t *values)
{
    size_t done = 0;
#ifdef __x86_64__
    if (kernel >= CSV_AVX2) {
        done = read_avx2(grid->text, marks, grid->width, count, values);
    }
#else
    (void)kernel;
#endif
    for (; done < count; done++) {
        weir_str cell = grid_cell(grid->text, marks + done * grid->width);
        int64_t value = 0;
        values[done] = digits_read(cell.data, cell.length, &value) ? (uint64_t)value : NOT_READ;
    }
}
