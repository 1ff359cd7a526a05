/* Growing arrays. A zeroed list is empty. */
#ifndef MODEL_LIST_H
#define MODEL_LIST_H

#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Makes room for one more item. The capacity is the power of two at or above the count. */
static inline void *list_grow(void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) != 0) {
        return items;
    }
    void *grown = realloc(items, (count == 0 ? 1 : 2 * count) * size);
    if (grown == NULL) {
        abort();
    }
    return grown;
}

#define APPEND(list, ...)                                                            \
    ((list)->items = list_grow((list)->items, (list)->count, sizeof *(list)->items), \
     (list)->items[(list)->count] = (__VA_ARGS__), (list)->count++)

#define SORT(list, compare)                                                                  \
    ((list)->count > 1 ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) \
                       : (void)0)

/* -1, 0 or 1, as qsort wants. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
