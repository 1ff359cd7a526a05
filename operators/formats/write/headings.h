/* The columns of an output, gathered from any number of headers.
 *
 * A column is known by its name, as str_alike sees it, and by how often that name came before it in
 * its header. So "a,b,a" and "B,c,a,a" make a, b, a and c, and no two cells of a row share one. */
#ifndef WEIR_FORMATS_HEADINGS_H
#define WEIR_FORMATS_HEADINGS_H

#include "operators/formats/text/bytes.h"

/* Zeroed, it has no columns. */
struct headings {
    struct bytes names; /* weir_str, in order. It remembers running out of memory. */
    void *tree;         /* For tsearch. */
};

static inline size_t headings_count(const struct headings *headings)
{
    return headings->names.length / sizeof(weir_str);
}

/* Adds those of a header's columns that are new. Their text must outlast the headings. */
void headings_add(struct headings *headings, const weir_str *header, size_t width);

/* Sets `places` to a size_t for each of a header's cells: its column or, if there is none, a new
 * one after the others. Returns how many columns that makes. Any thread may call. */
size_t headings_place(const struct headings *headings, const weir_str *header, size_t width,
                      struct bytes *places);

void headings_free(struct headings *headings);

/* How often each name came before in the header. The caller frees it. NULL when out of memory. */
size_t *count_repeats(const weir_str *header, size_t width);

#endif
