#include "runtime/exec/partition.h"

#include <weir/job.h>

/* Up to this many tasks, a pass over the batch for each beats a counting sort. */
enum { FEW_TASKS = 4 };

static_assert(WEIR_MAX_PARALLELISM <= UINT8_MAX + 1, "a task's number fits in a byte");

static void *room(const struct partitioning *how, size_t size)
{
    return arena_get(how->arena, how->memory, size);
}

KERNEL void choose_receivers(struct key_shape shape, uint64_t seed, struct column keys,
                             struct selection selection, uint64_t choices,
                             uint8_t *restrict receivers)
{
    for (size_t i = 0; i < selection.count; i++) {
        const char *key = column_at(keys, selection_at(selection, i));
        prefetch_next_batch(key, keys, selection.count);
        receivers[i] = (uint8_t)task_of_key(shape, seed, key, choices);
    }
}

/* `positions` needs room for one more than are selected. */
static void sift_positions(const uint8_t *receivers, struct selection selection,
                           uint32_t *restrict positions, struct selection *parts, size_t part_count)
{
    for (size_t to = 0; to < part_count; to++) {
        size_t count = 0;
        for (size_t i = 0; i < selection.count; i++) {
            positions[count] = (uint32_t)selection_at(selection, i);
            count += receivers[i] == to;
        }
        parts[to] = (struct selection){positions, count};
        positions += count;
    }
}

static void sort_positions(const uint8_t *receivers, struct selection selection,
                           uint32_t *restrict positions, struct selection *parts, size_t part_count)
{
    uint32_t cursors[WEIR_MAX_PARALLELISM] = {0};
    for (size_t i = 0; i < selection.count; i++) {
        cursors[receivers[i]]++;
    }
    uint32_t first = 0;
    for (size_t to = 0; to < part_count; to++) {
        parts[to] = (struct selection){positions + first, cursors[to]};
        cursors[to] = first;
        first += (uint32_t)parts[to].count;
    }
    for (size_t i = 0; i < selection.count; i++) {
        positions[cursors[receivers[i]]++] = (uint32_t)selection_at(selection, i);
    }
}

static const struct selection *partition_portably(const struct partitioning *how,
                                                  struct column keys, struct selection selection)
{
    struct selection *parts = room(how, how->tasks * sizeof *parts);
    if (how->tasks == 1) {
        parts[0] = selection;
        return parts;
    }
    uint8_t *receivers = room(how, selection.count);
    uint32_t *positions = room(how, (selection.count + 1) * sizeof *positions);
    WITH_KEY_SHAPE(how->layout, choose_receivers, *how->layout->seed, keys, selection, how->tasks,
                   receivers);
    (how->tasks <= FEW_TASKS ? sift_positions : sort_positions)(receivers, selection, positions,
                                                                parts, how->tasks);
    return parts;
}

#ifdef __x86_64__
#include <immintrin.h>

/* A sift writes the positions of the keys that go to task `to`, and returns their end. It may read
 * and write this many more. */
enum { SIFT_SLACK = 16 };

typedef uint32_t *sift_fn(const uint32_t *receivers, size_t count, uint32_t to, uint32_t *next);

AVX2 static inline uint32_t *sift_avx2(const uint32_t *receivers, size_t count, uint32_t to,
                                       uint32_t *next)
{
    /* For each mask of four lanes, the numbers of those that are set. */
    static const uint32_t lanes[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    __m128i first = _mm_setzero_si128();
    for (size_t i = 0; i < count; i += 4) {
        __m128i matches = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)(receivers + i)),
                                          _mm_set1_epi32((int)to));
        int chosen = _mm_movemask_ps(_mm_castsi128_ps(matches));
        _mm_storeu_si128((__m128i *)next,
                         _mm_add_epi32(first, _mm_loadu_si128((const __m128i *)lanes[chosen])));
        next += __builtin_popcount((unsigned)chosen);
        first = _mm_add_epi32(first, _mm_set1_epi32(4));
    }
    return next;
}

AVX512 static inline uint32_t *sift_avx512(const uint32_t *receivers, size_t count, uint32_t to,
                                           uint32_t *next)
{
    __m512i positions = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (size_t i = 0; i < count; i += 16) {
        __mmask16 chosen =
            _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(receivers + i), _mm512_set1_epi32((int)to));
        _mm512_storeu_si512(next, _mm512_maskz_compress_epi32(chosen, positions));
        next += __builtin_popcount(chosen);
        positions = _mm512_add_epi32(positions, _mm512_set1_epi32(16));
    }
    return next;
}

/* Digests come first, so that choosing the receivers is a loop that the compiler vectorises. */
KERNEL void digest_keys(struct key_shape shape, uint64_t seed, struct column keys, size_t count,
                        uint64_t *restrict digests)
{
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        prefetch_next_batch(column_at(keys, i), keys, count);
        digests[i] = key_digest(shape, seed, column_at(keys, i));
    }
}

KERNEL const struct selection *partition_by_sifting(sift_fn *sift, const struct partitioning *how,
                                                    struct column keys, struct selection selection)
{
    const size_t count = selection.count;
    const size_t tasks = how->tasks;
    if (selection.positions || tasks == 1 || tasks > (size_t)4 * FEW_TASKS) {
        return partition_portably(how, keys, selection);
    }
    uint64_t *digests = room(how, count * sizeof *digests);
    uint32_t *receivers = room(how, (count + SIFT_SLACK) * sizeof *receivers);
    WITH_KEY_SHAPE(how->layout, digest_keys, *how->layout->seed, keys, count, digests);
    for (size_t i = 0; i < count; i++) {
        receivers[i] = task_of_digest(digests[i], (uint32_t)tasks);
    }
    memset(receivers + count, 0xff, SIFT_SLACK * sizeof *receivers);

    struct selection *parts = room(how, tasks * sizeof *parts);
    uint32_t *next = room(how, (count + SIFT_SLACK) * sizeof *next);
    for (uint32_t to = 0; to < tasks; to++) {
        parts[to].positions = next;
        next = sift(receivers, count, to, next);
        parts[to].count = (size_t)(next - parts[to].positions);
    }
    return parts;
}

AVX2 static const struct selection *partition_avx2(const struct partitioning *how,
                                                   struct column keys, struct selection selection)
{
    return partition_by_sifting(sift_avx2, how, keys, selection);
}

AVX512 static const struct selection *
partition_avx512(const struct partitioning *how, struct column keys, struct selection selection)
{
    return partition_by_sifting(sift_avx512, how, keys, selection);
}
#endif

const struct selection *partition_keys(const struct partitioning *how, struct column keys,
                                       struct selection selection)
{
    return BY_VECTORS(how->vectors, partition_portably, partition_avx2,
                      partition_avx512)(how, keys, selection);
}
