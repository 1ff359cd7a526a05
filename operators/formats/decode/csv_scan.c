#include "operators/formats/decode/csv_scan.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Bit i of each mask describes byte i. */
struct masks {
    uint64_t delimiters;
    uint64_t newlines;
    uint64_t quotes;
    uint64_t returns;
    uint64_t spaces; /* And control characters. */
    uint64_t high;
};

typedef struct masks classify_fn(const char *text, struct dialect dialect);

/* Writes `base` plus the position of each set bit, and perhaps junk after those. */
typedef void expand_fn(uint64_t bits, uint16_t base, uint16_t *marks);

ALWAYS_INLINE uint64_t running_xor(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        bits ^= bits << shift;
    }
    return bits;
}

/* What one vector must know of the last byte of the one before. */
struct quoting {
    uint64_t inside;   /* All ones or all zeros. */
    uint64_t may_open; /* It was a separator or a closing quote. */
    uint64_t closed;   /* It was a closing quote. */
    uint64_t returned; /* It was a carriage return after a closing quote. */
    uint64_t stray;
};

/* The bytes inside quotes. A doubled quote closes and opens again, which comes to the same. */
ALWAYS_INLINE uint64_t follow_quotes(struct quoting *state, const struct masks *masks,
                                     uint64_t valid)
{
    uint64_t quotes = masks->quotes;
    uint64_t separators = masks->delimiters | masks->newlines;
    uint64_t inside = running_xor(quotes) ^ state->inside;
    uint64_t closing = quotes & ~inside;
    uint64_t may_open = separators | closing;
    uint64_t after_closing = closing << 1 | state->closed;
    uint64_t returned = after_closing & masks->returns & ~separators;

    state->stray |= quotes & inside & ~(may_open << 1 | state->may_open);
    state->stray |= after_closing & ~(separators | quotes | returned) & valid;
    state->stray |= (returned << 1 | state->returned) & ~separators & valid;
    state->inside = -(inside >> 63);
    state->closed = closing >> 63;
    state->returned = returned >> 63;
    return inside;
}

ALWAYS_INLINE void scan(weir_str block, struct dialect dialect, struct csv_index *index,
                        classify_fn *classify, expand_fn *expand)
{
    struct quoting quoting = {.may_open = 1};
    uint64_t quoted_newlines = 0;
    uint64_t padding = 0;
    uint64_t high = 0;
    size_t rows = 0;
    uint16_t *marks = index->marks + 1;
    for (size_t at = 0; at < block.length; at += 64) {
        struct masks masks = classify(block.data + at, dialect);
        uint64_t valid = block.length - at >= 64 ? UINT64_MAX : ~(UINT64_MAX << block.length % 64);
        uint64_t separators = (masks.delimiters | masks.newlines) & valid;
        masks.quotes &= valid; /* What lies past the block may never have been written. */
        if (masks.quotes | quoting.inside | quoting.closed | quoting.returned) {
            uint64_t inside = follow_quotes(&quoting, &masks, valid);
            quoted_newlines |= masks.newlines & inside & valid;
            separators &= ~inside;
            padding |= masks.quotes;
        }
        quoting.may_open = separators >> 63 | quoting.closed;
        padding |= masks.spaces & ~separators & valid;
        high |= masks.high & valid;
        rows += (size_t)__builtin_popcountll(masks.newlines & separators);
        expand(separators, (uint16_t)(at + 1), marks);
        marks += __builtin_popcountll(separators);
    }
    index->marks[0] = 0;
    index->mark_count = (size_t)(marks - index->marks) - 1;
    index->rows = rows;
    index->quoted_newline = quoted_newlines != 0;
    index->stray_quote = quoting.stray != 0;
    index->has_padding = padding != 0;
    index->beyond_ascii = high != 0;
}

/* ---- Portable: the compiler's own vectors, which become SSE2 or NEON ---- */

typedef unsigned char lanes __attribute__((vector_size(16)));

/* A bit for each lane that is all ones. The multiplication gathers eight at a time. */
ALWAYS_INLINE uint64_t bits_of_lanes(lanes matches)
{
    const lanes weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t sum_of_bytes = UINT64_C(0x0101010101010101);
    uint64_t halves[2];
    matches &= weights;
    memcpy(halves, &matches, sizeof halves);
    return halves[0] * sum_of_bytes >> 56 | halves[1] * sum_of_bytes >> 56 << 8;
}

ALWAYS_INLINE struct masks classify_portable(const char *text, struct dialect dialect)
{
    struct masks masks = {0};
    for (unsigned at = 0; at < 64; at += sizeof(lanes)) {
        lanes bytes;
        memcpy(&bytes, text + at, sizeof bytes);
        masks.delimiters |= bits_of_lanes((lanes)(bytes == (uint8_t)dialect.delimiter)) << at;
        masks.newlines |= bits_of_lanes((lanes)(bytes == (uint8_t)dialect.newline)) << at;
        masks.quotes |= bits_of_lanes((lanes)(bytes == '"')) << at;
        masks.returns |= bits_of_lanes((lanes)(bytes == '\r')) << at;
        masks.spaces |= bits_of_lanes((lanes)(bytes <= ' ')) << at;
        masks.high |= bits_of_lanes((lanes)(bytes >= 0x80)) << at;
    }
    return masks;
}

/* Works in fours, because a loop that ends on the exact count is mispredicted. */
ALWAYS_INLINE void expand_portable(uint64_t bits, uint16_t base, uint16_t *marks)
{
    for (; bits; marks += 4) {
        for (int i = 0; i < 4; i++) {
            marks[i] = (uint16_t)(base + __builtin_ctzll(bits | UINT64_C(1) << 63));
            bits &= bits - 1;
        }
    }
}

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))

AVX2 ALWAYS_INLINE uint64_t top_bits(__m256i bytes)
{
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

AVX2 ALWAYS_INLINE uint64_t equal_avx2(__m256i bytes, char c)
{
    return top_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c)));
}

AVX2 ALWAYS_INLINE struct masks classify_avx2(const char *text, struct dialect dialect)
{
    struct masks masks = {0};
    for (unsigned at = 0; at < 64; at += sizeof(__m256i)) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + at));
        masks.delimiters |= equal_avx2(bytes, dialect.delimiter) << at;
        masks.newlines |= equal_avx2(bytes, dialect.newline) << at;
        masks.quotes |= equal_avx2(bytes, '"') << at;
        masks.returns |= equal_avx2(bytes, '\r') << at;
        masks.spaces |= equal_avx2(_mm256_max_epu8(bytes, _mm256_set1_epi8(' ')), ' ') << at;
        masks.high |= top_bits(bytes) << at;
    }
    return masks;
}

AVX2 static void scan_avx2(weir_str block, struct dialect dialect, struct csv_index *index)
{
    scan(block, dialect, index, classify_avx2, expand_portable);
}

AVX512 ALWAYS_INLINE struct masks classify_avx512(const char *text, struct dialect dialect)
{
    __m512i bytes = _mm512_loadu_si512(text);
    return (struct masks){
        .delimiters = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(dialect.delimiter)),
        .newlines = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(dialect.newline)),
        .quotes = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')),
        .returns = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\r')),
        .spaces = _mm512_cmple_epu8_mask(bytes, _mm512_set1_epi8(' ')),
        .high = _mm512_movepi8_mask(bytes),
    };
}

AVX512 ALWAYS_INLINE void store_marks(__m256i positions, uint16_t base, uint16_t *marks)
{
    __m512i widened = _mm512_cvtepu8_epi16(positions);
    _mm512_storeu_si512(marks, _mm512_add_epi16(widened, _mm512_set1_epi16((short)base)));
}

AVX512 ALWAYS_INLINE void expand_avx512(uint64_t bits, uint16_t base, uint16_t *marks)
{
    const __m512i positions = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i chosen = _mm512_maskz_compress_epi8(bits, positions);
    store_marks(_mm512_castsi512_si256(chosen), base, marks);
    if (__builtin_popcountll(bits) > 32) {
        store_marks(_mm512_extracti64x4_epi64(chosen, 1), base, marks + 32);
    }
}

AVX512 static void scan_avx512(weir_str block, struct dialect dialect, struct csv_index *index)
{
    scan(block, dialect, index, classify_avx512, expand_avx512);
}

#endif

enum csv_kernel csv_best_kernel(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");
        return wide ? CSV_AVX512 : CSV_AVX2;
    }
#endif
    return CSV_PORTABLE;
}

void csv_scan(enum csv_kernel kernel, weir_str block, struct dialect dialect,
              struct csv_index *index)
{
    switch (kernel) {
#ifdef __x86_64__
    case CSV_AVX512:
        scan_avx512(block, dialect, index);
        break;
    case CSV_AVX2:
        scan_avx2(block, dialect, index);
        break;
#endif
    default:
        scan(block, dialect, index, classify_portable, expand_portable);
    }
}
