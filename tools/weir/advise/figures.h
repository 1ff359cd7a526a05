/* Figures and their spelling, which the report, the page and the JSON share. */
#ifndef WEIR_TOOL_ADVISE_FIGURES_H
#define WEIR_TOOL_ADVISE_FIGURES_H

#include <weir/text.h>

#include "advice.h"

struct spelt {
    char text[48];
};

/* As an option takes it, to four digits or a second: so a step is spelt exactly. */
struct spelt spell_duration(int64_t nanoseconds);
struct spelt spell_count(uint64_t count);
struct spelt spell_share(uint64_t part, uint64_t whole);

/* "s" unless `count` is one. */
const char *plural(uint64_t count);

/* Nearest-rank percentiles. */
struct spread {
    uint64_t count;
    int64_t min, p50, p90, p99, max;
};

struct spread spread_of_delays(const struct measures *measures);
struct spread spread_of_rows_behind(const struct measures *measures);
struct spread spread_of_transport(const struct measures *measures);

#endif
