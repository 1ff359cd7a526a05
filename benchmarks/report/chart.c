/* Bars are grouped by workload in a sweep, each group to its own scale, and otherwise by family.
 *
 * The only words from the user are the options' values, which have been parsed as numbers,
 * durations or choices, so they cannot be markup. */
#include "chart.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#define WIDTH 880
#define MARGIN 24
#define TOP 92
#define LABELS_END 310
#define BARS_START 320
#define BARS_LENGTH 400
#define OVERFLOW 24 /* Where a longer bar is drawn broken. */
#define BAR_HEIGHT 14
#define ROW_HEIGHT 20
#define GROUP_GAP 16

static const char style[] =
    "<style>\n"
    "text { font: 13px system-ui, sans-serif; fill: #1f2933 }\n"
    ".title { font-size: 18px; font-weight: 600 } .group { font-weight: 600 }\n"
    ".note { fill: #66727f; font-size: 12px } .end { text-anchor: end }\n"
    ".page { fill: #fff } .rule { stroke: #e1e5ea } .range { stroke: #1f2933; opacity: .55 }\n"
    ".weir { fill: #2b7bc4 } .baseline { fill: #b4bdc7 } .peer { fill: #e8973a }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  text { fill: #e4e8ed } .note { fill: #9aa5b1 } .page { fill: #0d1117 }\n"
    "  .rule { stroke: #2a313a } .range { stroke: #e4e8ed } .baseline { fill: #56616d }\n"
    "}\n"
    "</style>\n";

static const struct {
    const char *name;
    const char *class;
} runners[] = {
    [WEIR] = {"Weir", "weir"},
    [READ_ONLY] = {"only reading the input", "baseline"},
    [HAND_WRITTEN] = {"by hand, one thread", "baseline"},
    [DUCKDB] = {"DuckDB", "peer"},
    [FLINK] = {"Flink", "peer"},
};

struct chart {
    FILE *file;
    const struct plan *plan;
    const struct row *rows, *end;
    bool is_sweep;
};

static bool starts_group(const struct chart *chart, const struct row *row)
{
    return row == chart->rows ||
           (chart->is_sweep ? row->first != row[-1].first : row->family != row[-1].family);
}

static double millions_a_second(const struct row *row, double seconds)
{
    return (double)row_events(row) / seconds / 1e6;
}

/* The rate that fills the width. Only reading the input would dwarf all else, so it may overflow.
 */
static double full_scale(const struct chart *chart, const struct row *row)
{
    double most = 0;
    for (const struct row *other = chart->rows; other < chart->end; other++) {
        bool counts = other->setup.runner != READ_ONLY || other == other->first;
        if (counts && (!chart->is_sweep || other->first == row->first)) {
            most = MAX(most, millions_a_second(other, other->seconds[0]));
        }
    }
    return most;
}

/* To about three figures. */
static void put_figure(const struct chart *chart, double figure)
{
    fprintf(chart->file, "%.*f", figure < 1 ? 2 : figure < 100 ? 1 : 0, figure);
}

static void put_label(const struct chart *chart, const struct row *row)
{
    const char *separator = "";
    for (enum parameter_id id = 0; id < PARAMETER_COUNT; id++) {
        if (!plan_sweeps(chart->plan, id)) {
            continue;
        }
        if (id == ENGINE) {
            fprintf(chart->file, "%s%s", separator, runners[row->setup.runner].name);
        } else {
            fprintf(chart->file, "%s%s %s", separator, parameters[id].name,
                    row_label(chart->plan, row, id));
        }
        separator = ", ";
    }
    if (chart->is_sweep && row->was_shortened) {
        fprintf(chart->file, ", on %g M events", (double)row_events(row) / 1e6);
    }
    if (!chart->is_sweep) {
        fputs(row->setup.workload->name, chart->file);
    }
}

static void draw_bar(const struct chart *chart, const struct row *row, int y)
{
    double scale = BARS_LENGTH / full_scale(chart, row);
    double rate = millions_a_second(row, row_seconds(row));
    double slowest = scale * millions_a_second(row, row->seconds[row->runs - 1]);
    double fastest = MIN(scale * millions_a_second(row, row->seconds[0]), BARS_LENGTH + OVERFLOW);
    double length = MAX(1, MIN(scale * rate, fastest));
    int top = y + 2 - BAR_HEIGHT;
    fprintf(chart->file, "<rect class='%s' x='%d' y='%d' width='%.1f' height='%d' rx='2'/>\n",
            runners[row->setup.runner].class, BARS_START, top, length, BAR_HEIGHT);
    if (scale * rate > fastest) {
        fprintf(chart->file, "<path class='page' d='M%d %dh5l-6 %dh-5z'/>\n",
                BARS_START + BARS_LENGTH + 4, top - 1, BAR_HEIGHT + 2);
    } else {
        fprintf(chart->file, "<path class='range' d='M%.1f %dH%.1f'/>\n", BARS_START + slowest,
                top + BAR_HEIGHT / 2, BARS_START + fastest);
    }
    fprintf(chart->file, "<text x='%.1f' y='%d'>", BARS_START + fastest + 6, y);
    put_figure(chart, rate);
    fputs("</text>\n", chart->file);
}

static void draw_row(const struct chart *chart, const struct row *row, int y)
{
    fprintf(chart->file, "<text class='end' x='%d' y='%d'>", LABELS_END, y);
    put_label(chart, row);
    fputs("</text>\n", chart->file);
    if (row->setup.workload->is_tiny) {
        fprintf(chart->file, "<text x='%d' y='%d'>%.2f ms in all</text>\n", BARS_START, y,
                row_seconds(row) * 1e3);
    } else {
        draw_bar(chart, row, y);
    }
    double cost = row_cost(row, chart->is_sweep ? row->first : row->tumble);
    if (!isnan(cost)) {
        fprintf(chart->file, "<text class='end' x='%d' y='%d'>", WIDTH - MARGIN, y);
        put_figure(chart, cost);
        fputs("&#215;</text>\n", chart->file);
    }
}

static void draw_heading(const struct chart *chart)
{
    fprintf(chart->file, "<text class='title' x='%d' y='36'>Millions of events a second</text>\n",
            MARGIN);
    fprintf(chart->file,
            "<text class='note' x='%d' y='56'>Longer is faster. A bar is the median of the runs, "
            "and a line their range.%s</text>\n",
            MARGIN, chart->is_sweep ? " Each workload has its own scale." : "");
    if (chart->is_sweep || chart->end[-1].tumble) {
        fprintf(chart->file, "<text class='note end' x='%d' y='%d'>time, against %s</text>\n",
                WIDTH - MARGIN, TOP - 8, chart->is_sweep ? "the first bar" : "tumble");
    }
}

static void draw(const struct chart *chart)
{
    int height = TOP + MARGIN - GROUP_GAP;
    for (const struct row *row = chart->rows; row < chart->end; row++) {
        height += ROW_HEIGHT + (starts_group(chart, row) ? GROUP_GAP : 0);
    }
    fprintf(chart->file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'>\n"
            "%s<rect class='page' width='100%%' height='100%%'/>\n",
            WIDTH, height, WIDTH, height, style);
    draw_heading(chart);

    int y = TOP - GROUP_GAP + 2;
    for (const struct row *row = chart->rows; row < chart->end; row++) {
        y += ROW_HEIGHT;
        if (starts_group(chart, row)) {
            y += GROUP_GAP;
            fprintf(chart->file, "<path class='rule' d='M%d %d.5H%d'/>\n", MARGIN, y - 23,
                    WIDTH - MARGIN);
            fprintf(chart->file, "<text class='group' x='%d' y='%d'>%s</text>\n", MARGIN, y,
                    chart->is_sweep ? row->setup.workload->name : row->family->name);
        }
        draw_row(chart, row, y);
    }
    fputs("</svg>\n", chart->file);
}

static FILE *open_chart(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        err(EXIT_FAILURE, "%s", path);
    }
    return file;
}

void chart_check_path(const char *path)
{
    fclose(open_chart(path, "a"));
}

void chart_write(const struct plan *plan, const char *path)
{
    struct chart chart = {open_chart(path, "w"), plan, plan->rows, plan->rows + plan->count, false};
    for (enum parameter_id id = 0; id < PARAMETER_COUNT; id++) {
        chart.is_sweep |= plan_sweeps(plan, id);
    }
    draw(&chart);
    if (ferror(chart.file) || fclose(chart.file) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
}
