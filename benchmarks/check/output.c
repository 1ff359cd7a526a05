#include "output.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <sqlite3.h>
#include <zlib.h>

#define MAX_COLUMNS 16
#define LINE_SIZE 1024

/* Only a real, which is the last figure, can be missing. Whatever is in its place reads as 0. */
struct cells {
    const char *names[MAX_COLUMNS];
    const char *texts[MAX_COLUMNS];
    size_t count;
};

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

static void tally_cells(const struct setup *setup, const struct cells *cells, struct tally *tally)
{
    struct result result = {0};
    double real = NAN;
    size_t figures = 0;
    for (size_t i = 0; i < cells->count; i++) {
        const char *name = cells->names[i];
        const char *text = cells->texts[i];
        bool is_last = i + 1 == cells->count || strcmp(cells->names[i + 1], "firing") == 0;
        if (strcmp(text, "early") == 0) {
            return; /* The clock decides what those hold. */
        }
        if (is_one_of(name, "window_start", "ts")) {
            result.window_start = strtoll(text, NULL, 10) * WEIR_MILLISECONDS;
        } else if (strcmp(name, "key") == 0) {
            result.key = read_key(&setup->recipe, text);
        } else if (strcmp(name, "count") == 0) {
            result.count = strtoll(text, NULL, 10);
        } else if (is_one_of(name, "window_end", "firing") || is_one_of(name, "port", "protocol")) {
            continue;
        } else if (is_last && setup->workload->tolerance > 0) {
            real = strtod(text, NULL);
        } else {
            int64_t figure = strtoll(text, NULL, 10);
            result.figure = figures++ > 0 ? fold(result.figure, figure) : figure;
        }
    }
    tally_real(tally, result.key, to_ms(result.window_start), real);
    (setup->workload->tally_row ? setup->workload->tally_row : tally_row)(tally, &result);
}

/* No cell holds any of the punctuation of the formats, so one way of splitting does for all. */
static size_t split(char *line, const char **words, size_t most)
{
    size_t count = 0;
    char *rest = NULL;
    while (count < most && (words[count] = strtok_r(line, ",\t\n {}\":", &rest))) {
        line = NULL;
        count++;
    }
    return count;
}

static void split_members(char *line, struct cells *cells)
{
    const char *words[2 * MAX_COLUMNS];
    size_t count = split(line, words, 2 * MAX_COLUMNS);
    for (cells->count = 0; 2 * cells->count + 1 < count; cells->count++) {
        cells->names[cells->count] = words[2 * cells->count];
        cells->texts[cells->count] = words[2 * cells->count + 1];
    }
}

static void tally_text(const struct setup *setup, const char *path, struct tally *tally)
{
    gzFile file = gzopen(path, "r"); /* It reads plain text as well. */
    if (!file) {
        err(EXIT_FAILURE, "%s", path);
    }
    struct cells cells = {0};
    size_t columns = 0;
    char heading[LINE_SIZE];
    if (setup->output != TO_JSON_LINES && gzgets(file, heading, sizeof heading)) {
        columns = split(heading, cells.names, MAX_COLUMNS);
    }
    for (char line[LINE_SIZE]; gzgets(file, line, sizeof line);) {
        if (setup->output == TO_JSON_LINES) {
            split_members(line, &cells);
        } else {
            cells.count = split(line, cells.texts, columns);
        }
        tally_cells(setup, &cells, tally);
    }
    gzclose(file);
}

static void tally_database(const struct setup *setup, const char *path, struct tally *tally)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *rows = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(database, "SELECT * FROM results", -1, &rows, NULL) != SQLITE_OK) {
        errx(EXIT_FAILURE, "%s: %s", path, sqlite3_errmsg(database));
    }
    while (sqlite3_step(rows) == SQLITE_ROW) {
        struct cells cells = {0};
        for (int i = 0; i < sqlite3_column_count(rows) && i < MAX_COLUMNS; i++) {
            const char *text = (const char *)sqlite3_column_text(rows, i);
            cells.names[cells.count] = sqlite3_column_name(rows, i);
            cells.texts[cells.count++] = text ? text : "";
        }
        tally_cells(setup, &cells, tally);
    }
    sqlite3_finalize(rows);
    sqlite3_close(database);
}

struct tally tally_output(const struct setup *setup, const char *path)
{
    struct tally tally = {0};
    (setup->output == TO_SQLITE ? tally_database : tally_text)(setup, path, &tally);
    return tally;
}
