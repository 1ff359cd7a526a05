/* Works out from the head of an input how to decode it: the format, the line ends, the delimiter,
 * where the header is, which column fills each field, and the decimal mark. */
#ifndef WEIR_FORMATS_SNIFF_H
#define WEIR_FORMATS_SNIFF_H

#include "operators/formats/decode/decode.h"

/* How much of an input is looked at, unless its first row is longer. */
#define SNIFF_BYTES ((size_t)64 << 10)

enum sniff_outcome {
    SNIFF_DONE,
    SNIFF_EMPTY,   /* There is no whole row yet. */
    SNIFF_REFUSED, /* Though more of the head could change that. */
    SNIFF_NO_MEMORY,
};

struct sniffed {
    struct decoder decoder; /* The caller frees its columns. */
    struct layout *layout;  /* Likewise. */
    size_t body_offset;     /* Where the rows start. */
    int64_t body_line;      /* How many lines come before them. */
};

/* `ended` says that `head` is the whole input. */
enum sniff_outcome sniff(const struct target_schema *schema, weir_format format, weir_str head,
                         bool ended, struct sniffed *sniffed, struct problem *problem);

/* Fails if a time whose unit is to be inferred could be a date of ten digits in all of `rows`.
 * sniff has done this for the head. */
bool sniff_check_times(const struct decoder *decoder, weir_str rows, struct problem *problem);

/* The CSV part of sniff. `text` holds whole lines, and the layout has its line end. */
enum sniff_outcome csv_sniff(weir_str text, char delimiter, bool ended, struct sniffed *sniffed,
                             struct problem *problem);

#endif
