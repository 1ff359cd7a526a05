/* Arrays, replayed in place. */

#include "operators/source/source.h"
#include "runtime/job.h"

struct array {
    const void *records;
    size_t count;
};

struct array_list {
    struct array *items;
    size_t capacity;
};

static weir_read_result read_array(weir_context *context, size_t split, void *user)
{
    const struct array *array = &((const struct array_list *)user)->items[split];
    weir_lend(context, array->records, array->count);
    return WEIR_READ_END;
}

void weir_add_array(weir_stream *stream, const void *records, size_t count)
{
    struct source *source = source_reading_with(stream, read_array, __func__, "weir_from_array");
    if (source && !records && count > 0) {
        node_refuse(&source->node, "an array of %zu records is NULL", count);
    } else if (source && source_add_split(source)) {
        struct array_list *list = source->read_user;
        size_t splits = source->node.split_count;
        struct array *items = memory_try_grow(&source->node.job->memory, list->items, sizeof *items,
                                              &list->capacity, splits);
        if (items) {
            items[splits - 1] = (struct array){records, count};
            list->items = items;
            node_describe(&source->node, "array %zu of %zu records", splits - 1, count);
        }
    }
}

weir_stream *weir_from_array(weir_job *job, const weir_type *type, const void *records,
                             size_t count)
{
    struct array_list *list = weir_job_alloc(job, sizeof *list);
    weir_stream *stream = weir_from_callback(job, type, WEIR_REPLAYED, 0, read_array, list);
    weir_add_array(stream, records, count);
    return stream;
}
