/* Names what no bound can fix, and the way out of each. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "../command.h"
#include "figures.h"

struct inquiry {
    const struct survey *survey;
    const struct split *split;
    uint64_t rows;
    struct finding finding;
};

/* Returns true. */
static bool say(struct inquiry *inquiry, const char *format, ...) WEIR_PRINTF(2);

static bool say(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(inquiry->finding.message, sizeof inquiry->finding.message, format, arguments);
    va_end(arguments);
    return true;
}

static const char *unit_name(weir_unit unit)
{
    return unit == WEIR_SECONDS ? "s" : unit == WEIR_MILLISECONDS ? "ms" : "us";
}

static bool has_wrong_unit(struct inquiry *inquiry)
{
    const struct split *split = inquiry->split;
    if (split->misread.count == 0) {
        return false;
    }
    char read[WEIR_TIME_TEXT_SIZE];
    char meant[WEIR_TIME_TEXT_SIZE];
    weir_format_time(read, split->first_misread, WEIR_NO_UNIT);
    weir_format_time(meant, split->first_misread / inquiry->survey->unit * split->likelier_unit,
                     WEIR_NO_UNIT);
    bool all = split->misread.count == inquiry->rows;
    inquiry->finding.suspects = all ? NULL : &split->misread;
    return say(inquiry,
               "With --time-unit %s, %" PRIu64 " of %" PRIu64 " rows fall in the 1970s. The first "
               "is %s, and counted in %s it would be %s. %s%s.",
               inquiry->survey->options->text[OPTION_TIME_UNIT], split->misread.count,
               inquiry->rows, read, unit_name(split->likelier_unit), meant,
               all ? "Use --time-unit " : "Without --time-unit, each row's unit is inferred",
               all ? unit_name(split->likelier_unit) : "");
}

static bool has_fast_clocks(struct inquiry *inquiry)
{
    const struct suspects *fast = inquiry->finding.suspects = &inquiry->split->fast_clocks;
    return fast->count > 0 &&
           say(inquiry,
               "%" PRIu64 " of %" PRIu64 " rows are stamped in the future, up to %s after their "
               "own arrival. %s",
               fast->count, inquiry->rows, spell_duration(fast->worst[0].lead).text,
               2 * fast->count > inquiry->rows
                   ? "The two clocks disagree, or a time lacks its zone, so transport delay is off "
                     "by as much."
                   : "A fast clock raises the watermark early and puts honest rows behind. Set "
                     "those clocks right, or take --time from the arrival.");
}

/* Rows that were not ahead of their recorded arrival were not in the future, however they look. */
static bool is_cleared_by_arrival(const struct inquiry *inquiry)
{
    const struct survey *survey = inquiry->survey;
    return survey->arrival == ARRIVAL_FROM_COLUMN &&
           survey->arrival_offset != survey->time_offset &&
           inquiry->split->fast_clocks.count == 0 && inquiry->split->undated.count == 0;
}

/* Well under the least lead, and of one or two digits in its unit. */
static int64_t suggested_jump(int64_t least_lead)
{
    int64_t unit = weir_days(1).nanoseconds;
    for (const int *part = (const int[]){24, 60, 60, 10, 0}; *part && unit > least_lead / 2;
         part++) {
        unit /= *part;
    }
    return least_lead / 2 / unit * unit;
}

static bool has_outliers(struct inquiry *inquiry)
{
    const struct order *order = &inquiry->split->order;
    const struct suspects *outliers = inquiry->finding.suspects = &order->outliers;
    return outliers->count > 0 && order_shape(order) != SHAPE_NEWEST_FIRST &&
           !is_cleared_by_arrival(inquiry) &&
           say(inquiry,
               "%" PRIu64 " row%s up to %s ahead of the rows on either side. One such row raises "
               "the watermark for good, and puts all that follow behind. Correct the time, or set "
               "such rows aside with --max-jump %s.",
               outliers->count, outliers->count == 1 ? " is" : "s are",
               spell_duration(outliers->worst[0].lead).text,
               spell_duration(suggested_jump(outliers->least_lead)).text);
}

static bool leaps(struct inquiry *inquiry)
{
    const struct order *order = &inquiry->split->order;
    return order_shape(order) == SHAPE_LEAPS && !is_cleared_by_arrival(inquiry) &&
           say(inquiry,
               "At line %" PRId64 " time leaps %s into the future, and later falls back. The run "
               "is too long for --max-jump to tell from time moving on, so correct or remove it.",
               order->leap.line, spell_duration(order->leap.lead).text);
}

static bool runs_newest_first(struct inquiry *inquiry)
{
    const struct order *order = &inquiry->split->order;
    return order_shape(order) == SHAPE_NEWEST_FIRST &&
           say(inquiry,
               "The rows are in reverse order: time falls at %s of its changes. A bound would have "
               "to span the whole input. Reverse the rows, or leave out --bound, which gives exact "
               "results when the files end.",
               spell_share(order->falls, order->falls + order->rises).text);
}

static bool is_grouped_by_key(const struct inquiry *inquiry)
{
    uint64_t changes = inquiry->split->key_changes;
    return changes > 1 && changes <= inquiry->rows / 3;
}

/* Without --key, the sign of it is time that rises from row to row and yet keeps starting again. */
static bool is_sorted_by_key(struct inquiry *inquiry)
{
    const struct order *order = &inquiry->split->order;
    static const char remedy[] = "Sort the rows by time, give each key a file of its own, or leave "
                                 "out --bound, which gives exact results when the files end.";
    if (order_shape(order) != SHAPE_SCATTERED) {
        return false;
    }
    if (is_grouped_by_key(inquiry)) {
        return say(inquiry,
                   "The rows come in %" PRIu64 " runs of one %.100s each, and time starts "
                   "again from run to run. %s",
                   inquiry->split->key_changes, inquiry->survey->options->text[OPTION_KEY], remedy);
    }
    return order->falls <= order->rises / 3 && inquiry->split->fast_clocks.count == 0 &&
           say(inquiry,
               "Time rises, but goes back %" PRIu64 " time%s, as in rows that are sorted by "
               "a key or in files that were joined. %s",
               order->falls, plural(order->falls), remedy);
}

static bool is_unordered(struct inquiry *inquiry)
{
    return order_shape(&inquiry->split->order) == SHAPE_SCATTERED && !is_sorted_by_key(inquiry) &&
           inquiry->split->fast_clocks.count == 0 &&
           say(inquiry, "Delays are about as long as the time that the rows cover. Either they are "
                        "sorted by a key or shuffled, or this is too short a sample to choose a "
                        "bound from.");
}

static bool lacks_arrivals(struct inquiry *inquiry)
{
    const struct suspects *undated = inquiry->finding.suspects = &inquiry->split->undated;
    return undated->count > 0 &&
           say(inquiry,
               "%" PRIu64 " of %" PRIu64 " rows have no time in \"%.100s\" that can be read as "
               "--time is. They count in all but transport delay.",
               undated->count, inquiry->rows, inquiry->survey->options->text[OPTION_ARRIVAL]);
}

static const struct {
    bool (*applies)(struct inquiry *inquiry);
    const char *kind;
    const char *title;
} faults[] = {
    {has_wrong_unit, "wrong-unit", "Wrong unit"},
    {has_fast_clocks, "fast-clocks", "Fast clocks"},
    {has_outliers, "future-outliers", "Future outliers"},
    {leaps, "future-run", "A run of future rows"},
    {runs_newest_first, "newest-first", "Newest first"},
    {is_sorted_by_key, "sorted-by-key", "Sorted by key"},
    {is_unordered, "unordered", "Not in order of time"},
    {lacks_arrivals, "no-arrival", "No arrival time"},
};

static bool keep(struct advice *advice, const struct finding *finding)
{
    size_t count = advice->finding_count;
    if ((count & (count - 1)) == 0) {
        struct finding *grown = realloc(advice->findings, (2 * count + 1) * sizeof *grown);
        if (!grown) {
            return complain("out of memory");
        }
        advice->findings = grown;
    }
    advice->findings[advice->finding_count++] = *finding;
    return true;
}

bool find_faults(struct advice *advice)
{
    const struct survey *survey = advice->survey;
    for (size_t i = 0; i < survey->split_count; i++) {
        const struct split *split = survey->splits[i];
        uint64_t rows = histogram_count(&split->measures.delays);
        for (size_t j = 0; j < sizeof faults / sizeof faults[0]; j++) {
            struct inquiry inquiry = {
                survey,
                split,
                rows,
                {.kind = faults[j].kind, .title = faults[j].title, .split = split}};
            if (faults[j].applies(&inquiry) && !keep(advice, &inquiry.finding)) {
                return false;
            }
        }
    }
    return true;
}
