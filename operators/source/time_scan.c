#include "operators/source/time_scan.h"

static const struct time_span empty_span = {INT64_MAX, INT64_MIN, 0};

/* Later passes fetch the next batch's keys and values, which in a wide record leaves the times. */
static inline void prefetch_if_wide(struct column field, size_t index, size_t count)
{
    if (field.stride > CACHE_LINE) {
        prefetch_next_batch(column_at(field, index), field, count);
    }
}

static struct time_span scan_from(size_t first, struct time_span span, struct column field,
                                  uint64_t unit, size_t count, weir_time *restrict times)
{
    for (size_t i = first; i < count; i++) {
        prefetch_if_wide(field, i, count);
        int64_t time = load_i64(column_at(field, i));
        span.earliest = min_time(span.earliest, time);
        span.latest = max_time(span.latest, time);
        uint64_t delay = (uint64_t)span.latest - (uint64_t)time;
        span.disorder = delay > span.disorder ? delay : span.disorder;
        times[i] = (weir_time)((uint64_t)time * unit);
    }
    return span;
}

static struct time_span scan_portably(struct column field, uint64_t unit, size_t count,
                                      weir_time *times)
{
    return scan_from(0, empty_span, field, unit, count, times);
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 8 };

/* Eight masked loads take fewer cycles than one gather. */
AVX512 static inline __m512i load_lanes(struct column field, size_t first)
{
    __m512i lanes = _mm512_set1_epi64(load_i64(column_at(field, first)));
#pragma GCC unroll 8
    for (unsigned lane = 1; lane < LANES; lane++) {
        lanes = _mm512_mask_set1_epi64(lanes, (__mmask8)(1U << lane),
                                       load_i64(column_at(field, first + lane)));
    }
    return lanes;
}

AVX512 static struct time_span scan_avx512(struct column field, uint64_t unit, size_t count,
                                           weir_time *restrict times)
{
    const __m512i lowest = _mm512_set1_epi64(INT64_MIN);
    __m512i earliest = _mm512_set1_epi64(INT64_MAX);
    __m512i latest = lowest;
    __m512i disorder = _mm512_setzero_si512();
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m512i time = load_lanes(field, i);
        for (size_t lane = 0; lane < LANES; lane++) {
            prefetch_if_wide(field, i + lane, count);
        }
        /* Each lane takes the largest of the lanes up to it, in three doubling steps. */
        __m512i running = _mm512_max_epi64(time, _mm512_alignr_epi64(time, lowest, LANES - 1));
        running = _mm512_max_epi64(running, _mm512_alignr_epi64(running, lowest, LANES - 2));
        running = _mm512_max_epi64(running, _mm512_alignr_epi64(running, lowest, LANES - 4));

        disorder =
            _mm512_max_epu64(disorder, _mm512_sub_epi64(_mm512_max_epi64(running, latest), time));
        latest = _mm512_max_epi64(latest,
                                  _mm512_permutexvar_epi64(_mm512_set1_epi64(LANES - 1), running));
        earliest = _mm512_min_epi64(earliest, time);
        _mm512_storeu_si512(times + i, _mm512_mullo_epi64(time, _mm512_set1_epi64((int64_t)unit)));
    }
    struct time_span span = {_mm512_reduce_min_epi64(earliest), _mm512_reduce_max_epi64(latest),
                             _mm512_reduce_max_epu64(disorder)};
    return scan_from(i, span, field, unit, count, times);
}
#endif

struct time_span scan_times(enum vectors vectors, struct column field, uint64_t unit, size_t count,
                            weir_time *times)
{
    /* AVX2 has neither the maximum nor the product of 64-bit lanes. */
    return BY_VECTORS(vectors, scan_portably, scan_portably, scan_avx512)(field, unit, count,
                                                                          times);
}
