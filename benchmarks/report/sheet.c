#include "sheet.h"

#include <assert.h>
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct cell *add_cell(struct line *line, const char *name, int width)
{
    assert(line->count < MAX_CELLS);
    line->cells[line->count] = (struct cell){.name = name, .width = width};
    return &line->cells[line->count++];
}

void add_text(struct line *line, const char *name, int width, const char *text)
{
    struct cell *cell = add_cell(line, name, width);
    cell->is_text = true;
    snprintf(cell->text, sizeof cell->text, "%s", text ? text : "");
}

void add_real(struct line *line, const char *name, int width, int decimals, double real)
{
    struct cell *cell = add_cell(line, name, width);
    if (isfinite(real)) {
        snprintf(cell->text, sizeof cell->text, "%.*f", decimals, real);
    }
}

void add_integer(struct line *line, const char *name, int width, uint64_t integer)
{
    struct cell *cell = add_cell(line, name, width);
    snprintf(cell->text, sizeof cell->text, "%" PRIu64, integer);
}

static void print_cell(const struct cell *cell, const char *text, enum format format, bool first)
{
    if (format == TABLE) {
        printf("%s%*s", first ? "" : "  ", cell->width, text);
    } else if (format == CSV) {
        printf("%s%s", first ? "" : ",", text);
    } else {
        const char *quote = cell->is_text && *text ? "\"" : "";
        printf("%s\"%s\": %s%s%s", first ? "{" : ", ", cell->name, quote, *text ? text : "null",
               quote);
    }
}

void print_heading(const struct line *line, enum format format)
{
    if (format != JSON) {
        for (size_t i = 0; i < line->count; i++) {
            print_cell(&line->cells[i], line->cells[i].name, format, i == 0);
        }
        putchar('\n');
    }
}

void print_line(const struct line *line, enum format format)
{
    for (size_t i = 0; i < line->count; i++) {
        print_cell(&line->cells[i], line->cells[i].text, format, i == 0);
    }
    puts(format == JSON ? "}" : "");
    if (fflush(stdout) != 0) {
        err(EXIT_FAILURE, "standard output");
    }
}
