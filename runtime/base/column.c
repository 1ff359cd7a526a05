#include "runtime/base/column.h"

KERNEL void gather(char *restrict to, struct column from, size_t size, struct selection selection)
{
    if (selection.positions) {
        UNROLLED
        for (size_t i = 0; i < selection.count; i++) {
            memcpy(to + i * size, column_at(from, selection.positions[i]), size);
        }
    } else {
        for (size_t i = 0; i < selection.count; i++) {
            memcpy(to + i * size, column_at(from, i), size);
        }
    }
}

char *column_gather(void *to, struct column from, size_t size, struct selection selection)
{
    if (!selection.positions && from.stride == size) {
        memcpy(to, from.first, selection.count * size);
    } else if (size == 8) {
        gather(to, from, 8, selection);
    } else if (size == 16) {
        gather(to, from, 16, selection);
    } else if (size == 24) {
        gather(to, from, 24, selection);
    } else if (size == 32) {
        gather(to, from, 32, selection);
    } else {
        gather(to, from, size, selection);
    }
    return (char *)to + selection.count * size;
}
