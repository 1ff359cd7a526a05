#include "order.h"

#include <stdlib.h>
#include <string.h>

/* An outlier leads by this many times the spread of its witnesses, and by more than a second or,
 * if the split ends before it has them all, a minute. */
#define OUTLIER_SPREADS 10
#define LEAST_LEAD ((int64_t)WEIR_SECONDS)
#define LEAST_LEAD_NEAR_END (60 * LEAST_LEAD)

/* Fewer rows than this have no shape to speak of. */
#define LEAST_SAMPLES 8

struct suspect *suspects_add(struct suspects *suspects, int64_t line, int64_t lead)
{
    size_t at = suspects->count < MOST_SUSPECTS ? suspects->count : MOST_SUSPECTS;
    if (suspects->count++ == 0 || lead < suspects->least_lead) {
        suspects->least_lead = lead;
    }
    for (; at > 0 && suspects->worst[at - 1].lead < lead; at--) {
        if (at < MOST_SUSPECTS) {
            suspects->worst[at] = suspects->worst[at - 1];
        }
    }
    if (at == MOST_SUSPECTS) {
        return NULL;
    }
    suspects->worst[at] = (struct suspect){.line = line, .lead = lead};
    return &suspects->worst[at];
}

void order_init(struct order *order)
{
    order->front = WEIR_TIME_MIN;
    order->stride = order->until_sample = 1;
}

static int compare_times(const void *a, const void *b)
{
    weir_time first = *(const weir_time *)a;
    weir_time second = *(const weir_time *)b;
    return (first > second) - (first < second);
}

/* How far waiting row `index` stands out from the rows before and after it, or 0 if it does not. */
static int64_t outlier_lead(const struct order *order, size_t index)
{
    weir_time time = order->times[index];
    const weir_time *after = &order->times[index + 1];
    size_t count = order->waiting - index - 1 < WITNESSES ? order->waiting - index - 1 : WITNESSES;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        below += after[i] < time;
    }
    if (count < 2 || 2 * below <= count) {
        return 0;
    }
    weir_time sorted[WITNESSES];
    qsort(memcpy(sorted, after, count * sizeof *after), count, sizeof *sorted, compare_times);
    weir_time median = sorted[count / 2];
    int64_t lead = lead_over(time, median > order->front ? median : order->front);
    bool stands_out = lead / OUTLIER_SPREADS > lead_over(median, sorted[count / 4]) &&
                      lead > (count < WITNESSES ? LEAST_LEAD_NEAR_END : LEAST_LEAD);
    return stands_out ? lead : 0;
}

/* For a row that is well ahead of the front. Returns whether time has really moved on. */
static bool judge_leap(struct order *order, size_t index)
{
    int64_t lead = outlier_lead(order, index);
    if (lead > 0) {
        suspects_add(&order->outliers, order->lines[index], lead);
        return false;
    }
    lead = lead_over(order->times[index], order->front);
    if (order->front != WEIR_TIME_MIN && lead > order->leap.lead) {
        order->leap = (struct suspect){.line = order->lines[index], .lead = lead};
        order->leap_to = order->times[index];
    }
    return true;
}

static void take_sample(struct order *order, weir_time time)
{
    if (order->sample_count == MOST_SAMPLES) {
        order->sample_count /= 2;
        order->stride *= 2;
        for (size_t i = 0; i < order->sample_count; i++) {
            order->samples[i] = order->samples[2 * i];
        }
    }
    order->samples[order->sample_count++] = (struct sample){time, order->front};
}

void order_judge(struct order *order, size_t spared)
{
    size_t count = order->waiting - spared;
    weir_time previous = order->sample_count > 0 ? order->previous : order->times[0];
    weir_time front = order->front;
    uint64_t until_sample = order->until_sample;
    uint64_t rises = 0;
    uint64_t falls = 0;
    for (size_t i = 0; i < count; i++) {
        weir_time time = order->times[i];
        rises += time > previous;
        falls += time < previous;
        previous = time;
        if (lead_over(time, front) <= LEAST_LEAD || judge_leap(order, i)) {
            order->front = front = time > front ? time : front;
        }
        if (--until_sample == 0) {
            take_sample(order, time);
            until_sample = order->stride;
        }
    }
    order->previous = previous;
    order->until_sample = until_sample;
    order->rises += rises;
    order->falls += falls;
    order->waiting = spared;
    memmove(order->times, order->times + count, spared * sizeof *order->times);
    memmove(order->lines, order->lines + count, spared * sizeof *order->lines);
}

static bool mostly_falls(uint64_t falls, uint64_t rises)
{
    return falls >= 2 && falls >= 9 * rises;
}

/* Jitter can hide the trend from one row to the next, though not from one sample to the next.
 * Samples alone would be fooled by rising runs whose length is close to the stride. */
static bool runs_backwards(const struct order *order)
{
    uint64_t rises = 0;
    uint64_t falls = 0;
    for (size_t i = 1; i < order->sample_count; i++) {
        rises += order->samples[i].time > order->samples[i - 1].time;
        falls += order->samples[i].time < order->samples[i - 1].time;
    }
    return mostly_falls(order->falls, order->rises) ||
           (mostly_falls(falls, rises) && 2 * order->falls > order->rises);
}

static size_t samples_delayed_over(const struct order *order, int64_t delay)
{
    size_t count = 0;
    for (size_t i = 0; i < order->sample_count; i++) {
        count += lead_over(order->samples[i].front, order->samples[i].time) > delay;
    }
    return count;
}

enum shape order_shape(const struct order *order)
{
    size_t count = order->sample_count;
    if (runs_backwards(order)) {
        return SHAPE_NEWEST_FIRST;
    }
    if (count < LEAST_SAMPLES) {
        return SHAPE_FORWARD;
    }
    weir_time sorted[MOST_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        sorted[i] = order->samples[i].time;
    }
    qsort(sorted, count, sizeof *sorted, compare_times);
    weir_time high = sorted[count - 1 - count / 8];
    int64_t span = lead_over(high, sorted[count / 8]);
    if (order->leap.lead > span && lead_over(order->leap_to, high) > span &&
        samples_delayed_over(order, order->leap.lead / 2) > 0) {
        return SHAPE_LEAPS;
    }
    bool scattered = span > 0 && 5 * samples_delayed_over(order, span / 3) >= count;
    return scattered ? SHAPE_SCATTERED : SHAPE_FORWARD;
}
