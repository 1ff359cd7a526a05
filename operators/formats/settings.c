/* The public calls that sources and sinks have in common. */
#include <weir/checkpoint.h>
#include <weir/formats.h>

#include "operators/formats/registry.h"
#include "operators/formats/text/str.h"

void weir_set_delimiter(weir_stream *stream, char delimiter)
{
    struct endpoint *endpoint = endpoint_to_set(stream, ENDPOINT_SOURCE | ENDPOINT_SINK, __func__);
    if (!endpoint) {
        return;
    }
    if (strchr("\"\r\n", delimiter) || (unsigned char)delimiter >= 0x80) {
        weir_job_fail(endpoint->job, WEIR_INVALID,
                      "a delimiter is an ASCII character other than a quote, a line end or NUL");
    }
    endpoint->delimiter = delimiter;
    weir_add_identity(stream, "delimiter %c", delimiter);
}

void weir_set_time_unit(weir_stream *stream, weir_unit unit)
{
    struct endpoint *endpoint = endpoint_to_set(stream, ENDPOINT_SOURCE | ENDPOINT_SINK, __func__);
    if (!endpoint) {
        return;
    }
    if (unit != WEIR_NO_UNIT && unit != WEIR_NANOSECONDS && unit != WEIR_MICROSECONDS &&
        unit != WEIR_MILLISECONDS && unit != WEIR_SECONDS) {
        weir_job_fail(endpoint->job, WEIR_INVALID, "%s: %d is no weir_unit", __func__, (int)unit);
    }
    endpoint->has_time_unit = true;
    endpoint->time_unit = unit;
    weir_add_identity(stream, "times in units of %d ns", (int)unit);
}

void weir_set_untyped(weir_stream *stream, const char *field)
{
    struct endpoint *endpoint = endpoint_to_set(stream, ENDPOINT_SOURCE | ENDPOINT_SINK, __func__);
    size_t index = endpoint ? endpoint_field(endpoint, field, __func__) : SIZE_MAX;
    if (index != SIZE_MAX) {
        endpoint->untyped[index] = true;
        weir_add_identity(stream, "field %s is untyped", field);
    }
}

void weir_on_notice(weir_stream *stream, weir_notice_fn *notice, void *user)
{
    struct endpoint *endpoint = endpoint_to_set(stream, ENDPOINT_SOURCE | ENDPOINT_SINK, __func__);
    if (endpoint) {
        endpoint->notice = notice;
        endpoint->notice_user = user;
    }
}

size_t weir_type_add_place(weir_type *type)
{
    size_t offset = weir_type_add(type, WEIR_PLACE_LINE, WEIR_KIND_INT, sizeof(int64_t));
    weir_type_add(type, WEIR_PLACE_INPUT, WEIR_KIND_UINT, sizeof(uint64_t));
    return offset;
}

size_t weir_type_add_row(weir_type *type)
{
    size_t offset = weir_type_add(type, WEIR_ROW_TEXT, WEIR_KIND_STR, 0);
    weir_type_add(type, WEIR_ROW_LAYOUT, WEIR_KIND_UINT, sizeof(uint64_t));
    return offset;
}
