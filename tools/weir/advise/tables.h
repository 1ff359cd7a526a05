/* The tables and sentences that the report and the page both show. */
#ifndef WEIR_TOOL_ADVISE_TABLES_H
#define WEIR_TOOL_ADVISE_TABLES_H

#include "figures.h"

/* The JSON has every split, finding and suspect. People are shown this many. */
enum { SHOWN_SPLITS = 20, SHOWN_FINDINGS = 20, SHOWN_SUSPECTS = 10 };

enum { MOST_COLUMNS = 8 };

struct table_row {
    struct spelt cells[MOST_COLUMNS];
    const char *label; /* Users' text, or NULL. */
    bool marked;
    double bar; /* From 0 to 1. */
};

struct table {
    const char *title;
    char note[512];
    const char *headings[MOST_COLUMNS + 1]; /* Then NULL. */
    const char *label_heading;
    struct table_row rows[MOST_OUTCOMES];
    size_t row_count; /* With none, the table is left out. */
};

typedef void tabulate_fn(const struct advice *advice, struct table *table);

tabulate_fn tabulate_disorder, tabulate_transport, tabulate_bounds;

struct sentence {
    char text[1024];
};

/* What the recommended bound achieves. */
struct sentence verdict(const struct advice *advice);

/* The lines that a finding is about, or "". */
struct sentence list_suspects(const struct finding *finding);

/* Where `count` of `rows` lies on a logarithmic scale, from 0 for none to 1 for all. */
double on_log_scale(uint64_t count, uint64_t rows);

#endif
