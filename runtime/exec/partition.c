#include "runtime/exec/partition.h"

#include <weir/job.h>

#include "runtime/base/vector.h"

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

const struct selection *partition_keys_portably(const struct partitioning *how, struct column keys,
                                                struct selection selection)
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
/* For all the keys of a batch, of one word each. */
AVX512 static const struct selection *
partition_avx512(const struct partitioning *how, struct column keys, struct selection selection)
{
    size_t count = selection.count;
    if (how->layout->words > 1 || selection.positions || how->tasks == 1 ||
        how->tasks > (size_t)4 * FEW_TASKS) {
        return partition_keys_portably(how, keys, selection);
    }
    const uint64_t seed = *how->layout->seed;
    const size_t tasks = how->tasks;
    uint64_t *words = room(how, count * sizeof *words);
    uint32_t *receivers = room(how, count * sizeof *receivers);
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        prefetch_next_batch(column_at(keys, i), keys, count);
        words[i] = key_word(column_at(keys, i), 0);
    }
    for (size_t i = 0; i < count; i++) {
        receivers[i] = (uint32_t)task_of_key((struct key_shape){1, false}, seed,
                                             (const char *)&words[i], tasks);
    }

    enum { WIDTH = 16 };
    struct selection *parts = room(how, tasks * sizeof *parts);
    uint32_t *next = room(how, (count + WIDTH) * sizeof *next);
    for (size_t to = 0; to < tasks; to++) {
        parts[to].positions = next;
        __m512i positions = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (size_t i = 0; i < count; i += WIDTH) {
            __mmask16 within =
                (__mmask16)_bzhi_u32(UINT16_MAX, (unsigned)min_size(count - i, WIDTH));
            __mmask16 chosen = _mm512_mask_cmpeq_epi32_mask(
                within, _mm512_maskz_loadu_epi32(within, receivers + i),
                _mm512_set1_epi32((int)to));
            _mm512_storeu_si512(next, _mm512_maskz_compress_epi32(chosen, positions));
            next += __builtin_popcount(chosen);
            positions = _mm512_add_epi32(positions, _mm512_set1_epi32(WIDTH));
        }
        parts[to].count = (size_t)(next - parts[to].positions);
    }
    return parts;
}
#endif

const struct selection *partition_keys(const struct partitioning *how, struct column keys,
                                       struct selection selection)
{
    return FASTEST(partition_avx512, partition_keys_portably)(how, keys, selection);
}
