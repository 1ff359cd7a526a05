/* Late rows and re-firings against the bound, as SVG. Both scales are logarithmic, and have a
 * stretch of their own at the start to reach zero. */
#include <inttypes.h>
#include <math.h>

#include "tables.h"

enum { WIDTH = 890, HEIGHT = 400, LEFT = 76, RIGHT = 850, TOP = 62, BOTTOM = 346 };
enum { ZERO_WIDTH = 56, ZERO_HEIGHT = 30, LEAST_TICK_GAP = 52, CURVE_POINTS = 240 };

struct plot {
    const struct advice *advice;
    FILE *file;
    double least_bound, most_bound;
    double most_count; /* A power of ten. */
};

static double x_of(const struct plot *plot, int64_t bound)
{
    double share =
        log((double)bound / plot->least_bound) / log(plot->most_bound / plot->least_bound);
    return share < 0 ? LEFT + ZERO_WIDTH * (double)bound / plot->least_bound
                     : LEFT + ZERO_WIDTH + share * (RIGHT - LEFT - ZERO_WIDTH);
}

static double y_of(const struct plot *plot, uint64_t count)
{
    double share = log((double)count) / log(plot->most_count);
    return count == 0 ? BOTTOM : BOTTOM - ZERO_HEIGHT - share * (BOTTOM - TOP - ZERO_HEIGHT);
}

static void put_label(const struct plot *plot, double x, double y, const char *anchor,
                      const char *text)
{
    fprintf(plot->file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor,
            text);
}

static void put_count_axis(const struct plot *plot)
{
    for (uint64_t count = 0; (double)count <= plot->most_count; count = count ? 10 * count : 1) {
        double y = y_of(plot, count);
        fprintf(plot->file, "<path class=\"%s\" d=\"M%d %.1fH%d\"/>", count ? "grid" : "axis", LEFT,
                y, RIGHT);
        put_label(plot, LEFT - 10, y + 4, "end", spell_count(count).text);
    }
}

static void put_bound_axis(const struct plot *plot)
{
    double labelled = -LEAST_TICK_GAP;
    for (int64_t bound = 0; (double)bound <= plot->most_bound; bound = next_round_bound(bound)) {
        double x = x_of(plot, bound);
        if ((bound == 0 || (double)bound >= plot->least_bound) && x - labelled >= LEAST_TICK_GAP) {
            fprintf(plot->file, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x, TOP, BOTTOM + 5);
            put_label(plot, x, BOTTOM + 20, "middle", spell_duration(bound).text);
            labelled = x;
        }
        if (bound == LARGEST_STEP_VALUE) {
            break;
        }
    }
    put_label(plot, (LEFT + RIGHT) / 2.0, HEIGHT - 8, "middle",
              "Bound, which is also the latency added to every result");
}

/* Opens the group for a series, with its entry in the legend. */
static void begin_series(const struct plot *plot, const char *class, int x, const char *name)
{
    fprintf(plot->file, "<g class=\"%s\"><circle cx=\"%d\" cy=\"14\" r=\"6\"/>", class, x + 6);
    put_label(plot, x + 18, 18, "start", name);
}

static void put_rows_behind(const struct plot *plot)
{
    const struct histogram *delays = &plot->advice->survey->total.delays;
    begin_series(plot, "behind", LEFT + 110, "Rows behind the watermark");
    fprintf(plot->file, "<path d=\"M%d %dV%.1f", LEFT, BOTTOM,
            y_of(plot, histogram_count_above(delays, 0)));
    for (int i = 0; i <= CURVE_POINTS; i++) {
        double ratio = pow(plot->most_bound / plot->least_bound, (double)i / CURVE_POINTS);
        int64_t bound = (int64_t)(plot->least_bound * ratio);
        fprintf(plot->file, "L%.1f %.1f", x_of(plot, bound),
                y_of(plot, histogram_count_above(delays, bound)));
    }
    fprintf(plot->file, "V%d\"/></g>\n", BOTTOM);
}

static void put_outcomes(const struct plot *plot, bool late)
{
    const struct advice *advice = plot->advice;
    begin_series(plot, late ? "late" : "again", late ? LEFT : LEFT + 344,
                 late ? "Late rows" : "Re-firings");
    fputs("<path d=\"", plot->file);
    for (size_t i = 0; i < advice->tried_count; i++) {
        const struct outcome *each = &advice->tried[i];
        fprintf(plot->file, "%c%.1f %.1f", i == 0 ? 'M' : 'L', x_of(plot, each->bound),
                y_of(plot, late ? each->late : each->refirings));
    }
    fputs("\"/>\n", plot->file);
    for (size_t i = 0; i < advice->outcome_count; i++) {
        const struct outcome *each = &advice->outcomes[i];
        uint64_t count = late ? each->late : each->refirings;
        fprintf(
            plot->file,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"><title>%" PRIu64 " at %s</title></circle>\n",
            x_of(plot, each->bound), y_of(plot, count), count, spell_duration(each->bound).text);
    }
    fputs("</g>\n", plot->file);
}

static void put_goal(const struct plot *plot)
{
    const struct advice *advice = plot->advice;
    double x = x_of(plot, advice->recommended.bound);
    double y = y_of(plot, advice->allowed);
    char label[128];
    fprintf(plot->file, "<g class=\"limit\"><path d=\"M%d %.1fH%d\"/>", LEFT, y, RIGHT);
    snprintf(label, sizeof label, "%g%% allows %" PRIu64 " row%s", advice->max_late_percent,
             advice->allowed, plural(advice->allowed));
    bool on_left = x > (LEFT + RIGHT) / 2.0;
    put_label(plot, on_left ? LEFT + 8 : RIGHT - 4, y - 7, on_left ? "start" : "end", label);

    fprintf(plot->file, "</g><g class=\"good\"><path d=\"M%.1f %dV%d\"/>", x, TOP - 10, BOTTOM);
    fprintf(plot->file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"7\"/>", x,
            y_of(plot, advice->recommended.late));
    snprintf(label, sizeof label, "%s: %" PRIu64 " late",
             spell_duration(advice->recommended.bound).text, advice->recommended.late);
    put_label(plot, x, TOP - 16, x > RIGHT - 80 ? "end" : "middle", label);
    fputs("</g>\n", plot->file);
}

static struct plot fit_plot(const struct advice *advice, FILE *file)
{
    const struct histogram *delays = &advice->survey->total.delays;
    const struct outcome *last = &advice->outcomes[advice->outcome_count - 1];
    int64_t least = last->bound > 0 ? advice->outcomes[1].bound : advice->survey->resolution;
    int64_t most = last->bound > 0 ? last->bound : histogram_at_rank(delays, advice->rows);
    struct plot plot = {advice, file, (double)least, (double)most, 10};
    plot.least_bound =
        fmin(plot.least_bound, fmax(plot.most_bound / 10, (double)advice->survey->resolution));
    plot.most_bound =
        fmin(fmax(plot.most_bound, 10 * plot.least_bound), (double)LARGEST_STEP_VALUE);
    double top = fmax((double)histogram_count_above(delays, 0), (double)advice->allowed);
    for (size_t i = 0; i < advice->tried_count; i++) {
        top = fmax(top, (double)advice->tried[i].refirings);
    }
    while (plot.most_count < top) {
        plot.most_count *= 10;
    }
    return plot;
}

void print_plot(const struct advice *advice, FILE *file)
{
    struct plot plot = fit_plot(advice, file);
    fprintf(file,
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Late rows against the bound\">\n",
            WIDTH, HEIGHT);
    put_bound_axis(&plot);
    put_count_axis(&plot);
    put_rows_behind(&plot);
    if (advice->survey->options->text[OPTION_LATENESS]) {
        put_outcomes(&plot, false);
    }
    put_outcomes(&plot, true);
    put_goal(&plot);
    if (histogram_count_above(&advice->survey->total.delays, 0) == 0) {
        put_label(&plot, (LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0, "middle",
                  "No row is out of order.");
    }
    fputs("</svg>\n", file);
}
