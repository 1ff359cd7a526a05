#include "operators/formats/write/headings.h"

#include <search.h>
#include <stdlib.h>

#include "operators/formats/text/str.h"

struct heading {
    weir_str name;
    size_t repeat;
    size_t column;
};

static int compare_headings(const void *a, const void *b)
{
    const struct heading *first = a;
    const struct heading *second = b;
    int order = str_compare_names(first->name, second->name);
    return order != 0 ? order : compare_sizes(first->repeat, second->repeat);
}

static int compare_cells(const void *a, const void *b, void *header)
{
    size_t first = *(const size_t *)a;
    size_t second = *(const size_t *)b;
    const weir_str *names = header;
    int order = str_compare_names(names[first], names[second]);
    return order != 0 ? order : compare_sizes(first, second);
}

size_t *count_repeats(const weir_str *header, size_t width)
{
    size_t *repeats = calloc(2 * width + 1, sizeof *repeats);
    if (!repeats) {
        return NULL;
    }
    size_t *sorted = repeats + width;
    for (size_t i = 0; i < width; i++) {
        sorted[i] = i;
    }
    qsort_r(sorted, width, sizeof *sorted, compare_cells, (void *)header);
    for (size_t i = 1; i < width; i++) {
        if (str_alike(header[sorted[i - 1]], header[sorted[i]])) {
            repeats[sorted[i]] = repeats[sorted[i - 1]] + 1;
        }
    }
    return repeats;
}

static const struct heading *find(const struct headings *headings, weir_str name, size_t repeat)
{
    struct heading wanted = {.name = name, .repeat = repeat};
    const struct heading *const *found = tfind(&wanted, &headings->tree, compare_headings);
    return found ? *found : NULL;
}

static bool append(struct headings *headings, weir_str name, size_t repeat)
{
    struct heading *heading = malloc(sizeof *heading);
    if (!heading) {
        return false;
    }
    *heading = (struct heading){name, repeat, headings_count(headings)};
    if (!tsearch(heading, &headings->tree, compare_headings)) {
        free(heading);
        return false;
    }
    bytes_add(&headings->names, &name, sizeof name);
    return true;
}

void headings_add(struct headings *headings, const weir_str *header, size_t width)
{
    size_t *repeats = count_repeats(header, width);
    bool fits = repeats != NULL;
    for (size_t i = 0; fits && i < width; i++) {
        fits = find(headings, header[i], repeats[i]) || append(headings, header[i], repeats[i]);
    }
    headings->names.failed |= !fits;
    free(repeats);
}

size_t headings_place(const struct headings *headings, const weir_str *header, size_t width,
                      struct bytes *places)
{
    size_t *repeats = count_repeats(header, width);
    size_t count = headings_count(headings);
    places->length = 0;
    places->failed |= !repeats;
    for (size_t i = 0; repeats && i < width; i++) {
        const struct heading *heading = find(headings, header[i], repeats[i]);
        size_t place = heading ? heading->column : count++;
        bytes_add(places, &place, sizeof place);
    }
    free(repeats);
    return count;
}

void headings_free(struct headings *headings)
{
    bytes_free(&headings->names);
    tdestroy(headings->tree, free);
}
