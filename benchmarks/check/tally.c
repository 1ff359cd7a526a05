#include "tally.h"

static inline uint64_t sum_counts(const struct running_count *counts, size_t length)
{
    struct tally tally = {0};
    for (size_t i = 0; i < length; i++) {
        tally_result(&tally, counts[i].key, 0, counts[i].count, 0);
    }
    return tally.checksum;
}

#ifdef __x86_64__
/* With a result for every event, a scalar checksum would be a third of what is timed. */
__attribute__((target("avx512dq,avx512vl"), flatten)) static uint64_t
sum_counts_avx512(const struct running_count *counts, size_t length)
{
    return sum_counts(counts, length);
}
#endif

void tally_counts(struct tally *tally, const struct running_count *counts, size_t length)
{
    tally->results += length;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        tally->checksum += sum_counts_avx512(counts, length);
        return;
    }
#endif
    tally->checksum += sum_counts(counts, length);
}
