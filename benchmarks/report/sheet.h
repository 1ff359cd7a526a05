/* Lines of named cells on standard output, as aligned columns, JSON Lines or CSV. */
#ifndef WEIR_BENCH_SHEET_H
#define WEIR_BENCH_SHEET_H

#include <weir/base.h>

#define MAX_CELLS 40

enum format { TABLE, JSON, CSV };

struct cell {
    const char *name;
    int width; /* In a table. Negative to align on the left. */
    bool is_text;
    char text[32]; /* Empty if missing. It never holds what would need quoting or escaping. */
};

struct line {
    struct cell cells[MAX_CELLS];
    size_t count;
};

/* NULL and NaN are missing. */
void add_text(struct line *line, const char *name, int width, const char *text);
void add_real(struct line *line, const char *name, int width, int decimals, double real);
void add_integer(struct line *line, const char *name, int width, uint64_t integer);

/* The names of the line's cells, if the format has a line for them. */
void print_heading(const struct line *line, enum format format);
void print_line(const struct line *line, enum format format);

#endif
