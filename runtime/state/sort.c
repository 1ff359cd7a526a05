/* Stamps are dealt into about as many buckets as there are of them, by time. That leaves few
 * buckets out of order, and a merge sort sees to those. */
#include "runtime/state/sort.h"

static void merge_sort(const struct stamp *stamps, uint32_t *order, size_t count, uint32_t *spare)
{
    size_t half = count / 2;
    if (half == 0) {
        return;
    }
    merge_sort(stamps, order, half, spare);
    merge_sort(stamps, order + half, count - half, spare);
    if (!stamp_before(stamps[order[half]], stamps[order[half - 1]])) {
        return;
    }
    memcpy(spare, order, half * sizeof *order);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool from_right = right < count && stamp_before(stamps[order[right]], stamps[spare[left]]);
        order[to] = from_right ? order[right++] : spare[left++];
    }
}

struct buckets {
    uint64_t earliest;
    unsigned shift;
    size_t count;
};

static size_t bucket_of(struct buckets buckets, weir_time time)
{
    return ((uint64_t)time - buckets.earliest) >> buckets.shift;
}

static struct buckets plan_buckets(const struct stamp *stamps, size_t count)
{
    assert(count > 0);

    weir_time earliest = WEIR_TIME_MAX;
    weir_time latest = WEIR_TIME_MIN;
    for (size_t i = 0; i < count; i++) {
        earliest = min_time(earliest, stamps[i].watermark);
        latest = max_time(latest, stamps[i].watermark);
    }
    struct buckets buckets = {.earliest = (uint64_t)earliest};
    buckets.shift = ceil_log2(bucket_of(buckets, latest) / (2 * count) + 1);
    buckets.count = bucket_of(buckets, latest) + 1;
    return buckets;
}

uint32_t *sort_stamps(const struct stamp *stamps, size_t count, struct arena *arena,
                      struct memory *memory)
{
    struct buckets buckets = plan_buckets(stamps, count);
    uint32_t *order = arena_get(arena, memory, (2 * count + buckets.count + 1) * sizeof *order);
    uint32_t *spare = order + count;
    uint32_t *cursors = memset(spare + count, 0, (buckets.count + 1) * sizeof *cursors);
    for (size_t i = 0; i < count; i++) {
        cursors[bucket_of(buckets, stamps[i].watermark) + 1]++;
    }
    for (size_t bucket = 1; bucket < buckets.count; bucket++) {
        cursors[bucket] += cursors[bucket - 1];
    }
    for (size_t i = 0; i < count; i++) {
        order[cursors[bucket_of(buckets, stamps[i].watermark)]++] = (uint32_t)i;
    }

    /* Each cursor is now at the end of its bucket. */
    for (size_t i = 1; i < count; i++) {
        if (stamp_before(stamps[order[i]], stamps[order[i - 1]])) {
            size_t bucket = bucket_of(buckets, stamps[order[i]].watermark);
            size_t first = bucket > 0 ? cursors[bucket - 1] : 0;
            merge_sort(stamps, order + first, cursors[bucket] - first, spare);
            i = cursors[bucket];
        }
    }
    return order;
}
