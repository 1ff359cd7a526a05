/* What sources and sinks put in a checkpoint: the numbers and texts of docs/checkpoints.md. */
#ifndef WEIR_FORMATS_SAVED_H
#define WEIR_FORMATS_SAVED_H

#include <string.h>

#include <weir/checkpoint.h>

static inline void save_number(weir_context *context, uint64_t number)
{
    weir_save_state(context, &number, sizeof number);
}

static inline void save_text(weir_context *context, weir_str text)
{
    save_number(context, text.data ? text.length + 1 : 0);
    if (text.length > 0) {
        weir_save_state(context, text.data, text.length);
    }
}

/* Each moves `*saved` on. Past its end, numbers are 0 and texts are missing. */

static inline weir_str saved_bytes(weir_str *saved, size_t length)
{
    if (!saved->data || length > saved->length) {
        return *saved = (weir_str){0};
    }
    *saved = (weir_str){saved->data + length, saved->length - length};
    return (weir_str){saved->data - length, length};
}

static inline uint64_t saved_number(weir_str *saved)
{
    uint64_t number = 0;
    weir_str bytes = saved_bytes(saved, sizeof number);
    if (bytes.data) {
        memcpy(&number, bytes.data, sizeof number);
    }
    return number;
}

static inline weir_str saved_text(weir_str *saved)
{
    uint64_t size = saved_number(saved);
    return size > 0 ? saved_bytes(saved, size - 1) : (weir_str){0};
}

#endif
