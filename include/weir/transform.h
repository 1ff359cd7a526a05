/* Operators that keep no state. Their outputs keep the times of their inputs. */
#ifndef WEIR_TRANSFORM_H
#define WEIR_TRANSFORM_H

#include <weir/context.h>

WEIR_BEGIN_DECLS

/* Fills `results[i]` from `records[i]`. Its strings may point into the input or weir_scratch. */
typedef void weir_map_fn(weir_context *context, const void *records, void *results, size_t count,
                         void *user);

/* Sets `keep[i]` for every record. */
typedef void weir_filter_fn(weir_context *context, const void *records, bool *keep, size_t count,
                            void *user);

/* Is given a batch of records: by a flat-map, to call weir_emit, or by a sink. */
typedef void weir_batch_fn(weir_context *context, const void *records, size_t count, void *user);

WEIR_API weir_stream *weir_map(weir_stream *stream, const weir_type *result_type, weir_map_fn *map,
                               void *user);
WEIR_API weir_stream *weir_filter(weir_stream *stream, weir_filter_fn *filter, void *user);
WEIR_API weir_stream *weir_flat_map(weir_stream *stream, const weir_type *result_type,
                                    weir_batch_fn *flat_map, void *user);

WEIR_END_DECLS

#endif
