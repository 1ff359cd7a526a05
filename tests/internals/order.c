/* The structures that put things in order of time. */
#include "runtime/state/sort.h"
#include "runtime/state/timers.h"
#include "support.h"

enum { COUNT = 2000 };

START_TEST(sorting_stamps_is_ordered_and_stable)
{
    dice rng = {(uint64_t)_i};
    size_t count = (size_t)ONE_OF(&rng, 1, 2, 17, COUNT);
    int64_t spread = ONE_OF(&rng, 0, 5, 100000);
    struct stamp stamps[COUNT];
    for (size_t i = 0; i < count; i++) {
        stamps[i].watermark = between(&rng, -spread, spread);
        stamps[i].origin = roll(&rng) % 3;
    }
    if (one_in(&rng, 2)) {
        stamps[0] = STAMP_LAST;
        stamps[count - 1] = STAMP_FIRST;
    }
    const uint32_t *order = sort_stamps(stamps, count, &(struct arena){0}, &memory);

    size_t out_of_order = order[0] >= count;
    for (size_t i = 1; i < count; i++) {
        struct stamp a = stamps[order[i - 1]];
        struct stamp b = stamps[order[i]];
        out_of_order += !stamp_before(a, b) && (stamp_before(b, a) || order[i - 1] >= order[i]);
    }
    ck_assert_uint_eq(out_of_order, 0);
}
END_TEST

START_TEST(each_timer_falls_due_once_and_as_soon_as_it_is_reached)
{
    dice rng = {(uint64_t)_i};
    int64_t step = ONE_OF(&rng, 1, 1000, INT64_C(1) << 50);
    struct timers timers;
    timers_init(&timers, &memory);
    weir_time pending[COUNT];
    weir_time now = -step * COUNT / 2;
    size_t mistakes = 0;
    for (uint32_t added = 0; added < COUNT; added++) {
        pending[added] = now + between(&rng, -step, 50 * step);
        timers_add(&timers, pending[added], (union timer_handle){added});
        now += between(&rng, 0, 2 * step);
        timers_advance(&timers, now);
        for (; timers.due.count > 0; timers.due.count--) {
            weir_time *time = &pending[timers.due.items[timers.due.count - 1].handle.entry];
            mistakes += *time > now;
            *time = WEIR_TIME_MAX;
        }
        weir_time next = WEIR_TIME_MAX;
        for (size_t i = 0; i <= added; i++) {
            next = min_time(next, pending[i]);
        }
        mistakes += next <= now || timers_next(&timers) != next;
    }
    ck_assert_uint_eq(mistakes, 0);
}
END_TEST

void add_order_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sorting_stamps_is_ordered_and_stable, 0, 3 * SEEDS);
    tcase_add_loop_test(tests, each_timer_falls_due_once_and_as_soon_as_it_is_reached, 0, SEEDS);
}
