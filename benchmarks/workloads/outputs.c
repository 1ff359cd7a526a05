/* Each output format, with a result for every event, so that writing is most of the work. */
#include "stages.h"

/* clang-format off */
#define WRITE(format)                                                                   \
    .recipe = {.events = 500000, .keys = 1000000, .key_pattern = SEQUENTIAL_KEYS},      \
    .shape = TUMBLING(10), .output = (format), SUM

const struct workload output_workloads[] = {
    {"to-callback", "a result for every event, given to a callback", WRITE(TO_DEFAULT)},
    {"to-csv", "the same, written as CSV", WRITE(TO_CSV)},
    {"to-tsv", "as TSV", WRITE(TO_TSV)},
    {"to-jsonl", "as JSON Lines", WRITE(TO_JSON_LINES)},
    {"to-table", "as aligned columns", WRITE(TO_TABLE)},
    {"to-gzip", "as gzipped CSV", WRITE(TO_GZIP)},
    {"to-sqlite", "to a SQLite table", WRITE(TO_SQLITE)},
    {0},
};
/* clang-format on */
