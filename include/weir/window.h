/* Windows and their aggregates.
 *
 * A window over a keyed stream has a result per key. Unless weir_set_result_type says otherwise,
 * a result holds `window_start` and `window_end` (times in nanoseconds), the key fields, the
 * aggregates in the order added, and `firing`. Its own time is its window's last instant. */
#ifndef WEIR_WINDOW_H
#define WEIR_WINDOW_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

/* The most sliding windows that may cover one record. */
#define WEIR_MAX_OVERLAP 1000000

WEIR_API weir_stream *weir_tumbling(weir_stream *stream, weir_duration size);
WEIR_API weir_stream *weir_sliding(weir_stream *stream, weir_duration size, weir_duration slide);

/* Each record opens [time, time + gap), and a key's windows merge when they overlap or touch. */
WEIR_API weir_stream *weir_session(weir_stream *stream, weir_duration gap);

/* After every `slide` records of a key, fires over its last `size`, or all if there are fewer.
 * Records that no result has covered by the end of the input fire as WEIR_FIRED_CUT_SHORT. The
 * results have no `window_start` or `window_end`, and take the time of their last record,
 * or the watermark if that is later. */
WEIR_API weir_stream *weir_count_window(weir_stream *stream, size_t size, size_t slide);

/* Moves tumbling or sliding windows off the epoch, by less than the slide in either direction. */
WEIR_API void weir_set_offset(weir_stream *window, weir_duration offset);

/* Keeps a window until the watermark is this far past its end. Each record that it takes in that
 * time fires it again. */
WEIR_API void weir_set_lateness(weir_stream *window, weir_duration lateness);

/* Places records by the clock as they reach the window, and fires by the clock. */
WEIR_API void weir_set_processing_time(weir_stream *window);

/* Also fires the open windows at this interval of the clock, if records have come since. */
WEIR_API void weir_set_early_firing(weir_stream *window, weir_duration interval);

typedef enum {
    WEIR_COMBINE_ADAPTIVE, /* Aggregate ahead of the shuffle for as long as it pays. The default. */
    WEIR_COMBINE_ALWAYS,   /* Wherever that is safe. */
    WEIR_COMBINE_NEVER,    /* Every record crosses a channel. */
} weir_combining;

/* Changes the speed, never the results. */
WEIR_API void weir_set_combining(weir_stream *window, weir_combining combining);

typedef enum {
    WEIR_FIRED_ON_TIME,   /* The watermark reached the window's end. */
    WEIR_FIRED_LATE,      /* A record came within the allowed lateness. */
    WEIR_FIRED_EARLY,     /* The window is still open. */
    WEIR_FIRED_CUT_SHORT, /* The job was drained first, so records may be lacking. */
} weir_firing;

/* "on-time", "late", "early" or "cut-short". */
WEIR_API const char *weir_firing_name(weir_firing firing);

/* Delivers results as your own struct. Its fields are matched by name. It needs one for each
 * aggregate, wide enough to lose nothing; the other result fields may be left out. */
WEIR_API void weir_set_result_type(weir_stream *window, const weir_type *type);

/* Aggregates skip missing values. One that has met none is missing itself, except for counts. */
typedef enum {
    WEIR_COUNT,    /* int64_t. Of records if the field is NULL, else of values. */
    WEIR_SUM,      /* int64_t, uint64_t, double or weir_number, after the field. Overflow fails. */
    WEIR_MIN,      /* As the field. */
    WEIR_MAX,      /* As the field. */
    WEIR_MEAN,     /* double */
    WEIR_FIRST,    /* As the field. By time, then split, then position in the split. */
    WEIR_LAST,     /* Likewise. */
    WEIR_STDDEV,   /* double. Of a sample, so missing for a single value. */
    WEIR_DISTINCT, /* int64_t. Exact up to 1,000 values, then with a standard error of 0.8%. */
} weir_aggregate_kind;

WEIR_API void weir_aggregate(weir_stream *window, const char *name, weir_aggregate_kind kind,
                             const char *field);

/* A double: the sum of field * weight over the sum of weight. */
WEIR_API void weir_aggregate_weighted_mean(weir_stream *window, const char *name, const char *field,
                                           const char *weight);

/* A double within 1% of the value at nearest rank `quantile`, which is from 0 to 1. */
WEIR_API void weir_aggregate_quantile(weir_stream *window, const char *name, const char *field,
                                      double quantile);

/* Your own aggregate. An accumulator is plain bytes, zero at first and aligned to 8, that Weir may
 * copy. Records are added and accumulators merged in any order, on any task. */
typedef void weir_add_fn(void *const *accumulators, const void *records, size_t count, void *user);
typedef void weir_merge_fn(void *into, const void *from, void *user);
typedef void weir_finish_fn(const void *accumulator, void *value, void *user);

/* `value` points at the field `name` of a result. The result type must be set first. */
WEIR_API void weir_aggregate_with(weir_stream *window, const char *name, size_t accumulator_size,
                                  weir_add_fn *add, weir_merge_fn *merge, weir_finish_fn *finish,
                                  void *user);

/* Is given all of a window's records, in order of time, then split, then position. */
typedef void weir_window_fn(const void *records, size_t count, void *value, void *user);

/* `value` is as above. The window keeps every record until it expires. */
WEIR_API void weir_aggregate_all(weir_stream *window, const char *name, weir_window_fn *apply,
                                 void *user);

/* Of the results of each tumbling or sliding window, the `count` with the largest `field`, in
 * descending order. Missing values come last, and the other fields settle ties. Windows are told
 * apart by their last instant, so those whose ends saturate are ranked together. */
WEIR_API weir_stream *weir_top(weir_stream *results, size_t count, const char *field);

WEIR_END_DECLS

#endif
