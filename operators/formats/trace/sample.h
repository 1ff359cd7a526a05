/* An even sample of a sequence whose length is not known: every item until there is no room, then
 * every second, then every fourth. */
#ifndef WEIR_FORMATS_SAMPLE_H
#define WEIR_FORMATS_SAMPLE_H

#include "operators/formats/text/bytes.h"

struct sample {
    struct bytes items;
    size_t item_size;
    size_t limit; /* Even. */
    uint64_t stride, seen;
};

static inline struct sample sample_of(size_t item_size, size_t limit)
{
    return (struct sample){.item_size = item_size, .limit = limit, .stride = 1};
}

static inline void sample_clear(struct sample *sample)
{
    sample->items.length = 0;
    sample->seen = 0;
    sample->stride = 1;
}

static inline size_t sample_count(const struct sample *sample)
{
    return sample->items.length / sample->item_size;
}

static inline void *sample_at(const struct sample *sample, size_t index)
{
    return sample->items.data + index * sample->item_size;
}

/* Counts the next item. Returns zeroed room for it if it is to be kept, or else NULL. */
void *sample_offer(struct sample *sample);

/* Item `number` of the sequence, or NULL if it is not kept. */
void *sample_find(const struct sample *sample, uint64_t number);

#endif
