#include "report.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define MEBIBYTE (1024.0 * 1024.0)

/* The columns that only some tables have. */
struct extras {
    bool families, against_tumble, against_first, checkpoints;
};

static struct extras extras_of(const struct plan *plan)
{
    struct extras extras = {0};
    for (const struct row *row = plan->rows; row < plan->rows + plan->count; row++) {
        extras.families |= row->family != plan->rows->family && plan->options->name_count == 0;
        extras.against_tumble |= row->tumble && row->tumble != row && !plan_sweeps(plan, ENGINE);
        extras.against_first |= row->first != row;
        extras.checkpoints |= row->setup.checkpoint_ms > 0;
    }
    return extras;
}

static struct line line_for_people(const struct plan *plan, const struct row *row)
{
    struct extras extras = extras_of(plan);
    double seconds = row_seconds(row);
    struct line line = {0};
    add_text(&line, "workload", -18, row->setup.workload->name);
    for (enum parameter_id id = 0; id < PARAMETER_COUNT; id++) {
        if (plan_sweeps(plan, id)) {
            const char *name = parameters[id].name;
            add_text(&line, name, MAX(8, (int)strlen(name)), row_label(plan, row, id));
        }
    }
    add_real(&line, "M events", 8, 1, (double)row_events(row) / 1e6);
    add_real(&line, "M events/s", 10, 1, (double)row_events(row) / seconds / 1e6);
    add_real(&line, "ms", 8, seconds < 0.01 ? 2 : 1, seconds * 1e3);
    double spread = (row->seconds[row->runs - 1] - row->seconds[0]) / seconds;
    add_real(&line, "spread %", 8, 0, row->runs > 1 ? spread * 100 : NAN);
    if (extras.against_tumble) {
        add_real(&line, "x tumble", 8, 2, row_cost(row, row->tumble));
    }
    if (extras.against_first) {
        add_real(&line, "x first", 7, 2, row_cost(row, row->first));
    }
    add_real(&line, "peak MiB", 8, 1, row->worst.peak_bytes / MEBIBYTE);
    add_integer(&line, "results", 9, row->worst.tally.results);
    if (extras.checkpoints) {
        add_integer(&line, "checkpoints", 11, row->worst.checkpoints);
        add_real(&line, "pause ms", 8, 2, row->worst.longest_pause * 1e3);
    }
    return line;
}

static void add_setup(struct line *line, const struct setup *setup)
{
    add_text(line, "workload", 0, setup->workload->name);
    add_text(line, "engine", 0, parameters[ENGINE].choices[setup->runner]);
    add_text(line, "input", 0, parameters[INPUT].choices[setup->input]);
    add_text(line, "output", 0, parameters[OUTPUT].choices[setup->output]);
    add_integer(line, "laps", 0, setup->recipe.laps);
    add_integer(line, "seed", 0, setup->recipe.seed);
    add_integer(line, "keys", 0, setup->recipe.keys);
    add_integer(line, "skew", 0, setup->recipe.skew_percent);
    add_integer(line, "disorder_ms", 0, (uint64_t)setup->recipe.disorder_ms);
    add_integer(line, "sources", 0, setup->recipe.sources);
    add_integer(line, "window_ms", 0, (uint64_t)(setup->shape.size_ms + setup->shape.gap_ms));
    add_integer(line, "slide_ms", 0, (uint64_t)setup->shape.slide_ms);
    add_real(line, "workers", 0, 0, setup->workers > 0 ? (double)setup->workers : NAN);
    add_real(line, "batch", 0, 0, setup->batch > 0 ? (double)setup->batch : NAN);
    add_text(line, "combining", 0, parameters[COMBINING].choices[setup->combining]);
    add_integer(line, "checkpoint_ms", 0, (uint64_t)setup->checkpoint_ms);
}

static struct line line_for_programs(const struct plan *plan, const struct row *row)
{
    struct line line = {0};
    add_setup(&line, &row->setup);
    add_integer(&line, "events", 0, row_events(row));
    add_integer(&line, "runs", 0, row->runs);
    add_real(&line, "seconds", 0, 6, row_seconds(row));
    add_real(&line, "least_seconds", 0, 6, row->seconds[0]);
    add_real(&line, "most_seconds", 0, 6, row->seconds[row->runs - 1]);
    add_real(&line, "events_per_second", 0, 0, (double)row_events(row) / row_seconds(row));
    add_real(&line, "times_tumble", 0, 3, row_cost(row, row->tumble));
    add_real(&line, "times_first", 0, 3, row_cost(row, row->first));
    add_real(&line, "peak_bytes", 0, 0, row->worst.peak_bytes);
    add_integer(&line, "results", 0, row->worst.tally.results);
    add_integer(&line, "checksum", 0, row->worst.tally.checksum);
    add_text(&line, "checked_against", 0, plan->options->verify ? "reference" : "other runs");
    add_integer(&line, "checkpoints", 0, row->worst.checkpoints);
    add_real(&line, "longest_pause_seconds", 0, 6, row->worst.longest_pause);
    return line;
}

void report_row(const struct plan *plan, const struct row *row)
{
    enum format format = plan->options->format;
    struct line line = format == TABLE ? line_for_people(plan, row) : line_for_programs(plan, row);
    if (row == plan->rows) {
        print_heading(&line, format);
    } else if (format == TABLE && row->family != row[-1].family && extras_of(plan).families) {
        putchar('\n');
    }
    if (!row->wrong) {
        print_line(&line, format);
    }
}

void report_end(const struct plan *plan)
{
    const struct options *options = plan->options;
    if (options->format != TABLE) {
        return;
    }
    struct extras extras = extras_of(plan);
    printf("\nA time is the median of a row's runs, and the spread is their range. %s.\n",
           options->verify ? "All were verified" : "None was verified");
    if (extras.against_tumble) {
        puts("x tumble: the time for an event, over that of tumble.");
    }
    if (extras.against_first) {
        puts("x first: the time for an event, over that of the workload's first row.");
    }
}
