/* Joins of two keyed streams in event time. Their keys must have the same kinds and sizes.
 *
 * Records that come too late go to WEIR_LEFT_LATE and WEIR_RIGHT_LATE. Those that meet no partner
 * go to WEIR_LEFT_UNMATCHED and WEIR_RIGHT_UNMATCHED once the watermark rules one out, with the
 * last instant at which they could have met one for their time. A drain rules none out. */
#ifndef WEIR_JOIN_H
#define WEIR_JOIN_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

/* Fills `results[i]` from the pair `lefts[i]` and `rights[i]`. Its strings may point into them or
 * into weir_scratch. */
typedef void weir_join_fn(weir_context *context, const void *const *lefts,
                          const void *const *rights, void *results, size_t count, void *user);

/* Pairs records with left time + lower <= right time <= left time + upper. A pair has the later of
 * the two times. A record behind the watermark is late. */
WEIR_API weir_stream *weir_interval_join(weir_stream *left, weir_stream *right, weir_duration lower,
                                         weir_duration upper, const weir_type *result_type,
                                         weir_join_fn *join, void *user);

/* Pairs records in each window that they share, when it fires. The windows tumble if `slide`
 * equals `size`. A pair has its window's last instant. A record whose windows have all fired is
 * late. */
WEIR_API weir_stream *weir_window_join(weir_stream *left, weir_stream *right, weir_duration size,
                                       weir_duration slide, const weir_type *result_type,
                                       weir_join_fn *join, void *user);

WEIR_END_DECLS

#endif
