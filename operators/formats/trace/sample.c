#include "operators/formats/trace/sample.h"

static void thin(struct sample *sample)
{
    for (size_t i = 1; i < sample->limit / 2; i++) {
        memcpy(sample_at(sample, i), sample_at(sample, 2 * i), sample->item_size);
    }
    sample->items.length /= 2;
    sample->stride *= 2;
}

void *sample_offer(struct sample *sample)
{
    if ((sample->seen++ & (sample->stride - 1)) != 0) {
        return NULL;
    }
    if (sample_count(sample) == sample->limit) {
        thin(sample);
    }
    char *room = bytes_room(&sample->items, sample->item_size);
    if (!room) {
        return NULL;
    }
    sample->items.length += sample->item_size;
    return memset(room, 0, sample->item_size);
}

void *sample_find(const struct sample *sample, uint64_t number)
{
    bool kept = number % sample->stride == 0 && number / sample->stride < sample_count(sample);
    return kept ? sample_at(sample, number / sample->stride) : NULL;
}
