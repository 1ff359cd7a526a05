/* Watches one split, in constant memory, for what no bound can fix: rows far ahead of their
 * neighbours, and rows that were never in order of time. */
#ifndef WEIR_TOOL_ADVISE_ORDER_H
#define WEIR_TOOL_ADVISE_ORDER_H

#include <weir/time.h>

enum { MOST_SUSPECTS = 32, WITNESSES = 31, MOST_WAITING = 256, MOST_SAMPLES = 64 };

struct suspect {
    int64_t line;
    int64_t lead; /* How far ahead it is. */
    char key[32]; /* The start of its key, if that is known. */
};

/* Rows with one fault: how many, and those with the largest leads, in descending order. */
struct suspects {
    uint64_t count;
    int64_t least_lead;
    struct suspect worst[MOST_SUSPECTS];
};

/* Counts a row, and returns its entry if it is among the worst. */
struct suspect *suspects_add(struct suspects *suspects, int64_t line, int64_t lead);

/* How far `later` is after `earlier`, or 0 if it is not. Saturates. */
static inline int64_t lead_over(weir_time later, weir_time earlier)
{
    uint64_t lead = (uint64_t)later - (uint64_t)(earlier < later ? earlier : later);
    return lead > INT64_MAX ? INT64_MAX : (int64_t)lead;
}

struct order {
    /* Rows that wait for the witnesses after them. */
    weir_time times[MOST_WAITING];
    int64_t lines[MOST_WAITING];
    size_t waiting;

    weir_time previous;
    weir_time front; /* The largest time so far, outliers aside. */
    uint64_t rises, falls;
    struct suspects outliers;

    /* The largest step that `front` took. A long run of wrong times starts with one. */
    struct suspect leap;
    weir_time leap_to;

    /* Evenly spaced rows. When there are too many, every other one is dropped. */
    struct sample {
        weir_time time, front;
    } samples[MOST_SAMPLES];
    size_t sample_count;
    uint64_t stride, until_sample;
};

void order_init(struct order *order);

/* Judges the waiting rows but the last `spared`. */
void order_judge(struct order *order, size_t spared);

static inline void order_add(struct order *order, weir_time time, int64_t line)
{
    order->times[order->waiting] = time;
    order->lines[order->waiting] = line;
    if (++order->waiting == MOST_WAITING) {
        order_judge(order, WITNESSES);
    }
}

enum shape {
    SHAPE_FORWARD,
    SHAPE_NEWEST_FIRST,
    SHAPE_LEAPS,     /* Time leaps far ahead for a run of rows, and falls back. */
    SHAPE_SCATTERED, /* Delays are about as long as the time that the split covers. */
};

/* Once every row has been judged. */
enum shape order_shape(const struct order *order);

#endif
