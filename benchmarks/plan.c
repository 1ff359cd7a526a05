#include "plan.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engines/engine.h"
#include "memory.h"

#define MAX_ROWS 10000

/* The most that the reference needs while it sorts. */
#define REFERENCE_BYTES_PER_EVENT 48

/* Counts through the combinations as an odometer does. Returns false after the last. */
static bool next_choices(const struct options *options, size_t choices[PARAMETER_COUNT])
{
    for (size_t id = PARAMETER_COUNT; id-- > 0;) {
        if (++choices[id] < options->sweeps[id].count) {
            return true;
        }
        choices[id] = 0;
    }
    return false;
}

static void check_size(const struct options *options, const struct recipe *recipe)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t input = recipe->events * sizeof(struct event);
    size_t read = recipe->events * recipe->laps;
    if (input > memory) {
        errx(EXIT_USAGE, "%zu events do not fit in memory (--laps reads fewer again and again)",
             recipe->events);
    }
    if (options->verify &&
        (read > UINT32_MAX || input + read * REFERENCE_BYTES_PER_EVENT > memory)) {
        errx(EXIT_USAGE, "verifying %zu events takes too much memory (--no-verify skips it)", read);
    }
}

/* Returns what stands in the way if no combination can run, and else NULL. */
static const char *add_workload(struct plan *plan, const struct family *family,
                                const struct workload *workload)
{
    const struct options *options = plan->options;
    const char *obstacle = NULL;
    size_t before = plan->count;
    struct row row = {.family = family};
    do {
        row.setup = workload_setup(workload);
        row.setup.trace = options->trace;
        row.setup.peers = options->peers;
        for (enum parameter_id id = 0; id < PARAMETER_COUNT; id++) {
            if (options->sweeps[id].count > 0) {
                parameter_apply(id, options->sweeps[id].values[row.choices[id]], &row.setup);
            }
        }
        row.was_shortened = shorten_for_peer(&row.setup);
        check_size(options, &row.setup.recipe);
        if (plan->count == MAX_ROWS) {
            errx(EXIT_USAGE, "that makes more than %d rows", MAX_ROWS);
        }
        obstacle = engine_of(&row.setup)->obstacle(&row.setup);
        if (!obstacle) {
            plan->rows[plan->count++] = row;
        }
    } while (next_choices(options, row.choices));
    return plan->count > before ? NULL : obstacle;
}

/* Adds the workload or family called `name` or, for NULL, all that are run unasked. */
static void add_named(struct plan *plan, const char *name)
{
    const char *obstacle = NULL;
    size_t before = plan->count;
    for (const struct family *family = families; family->name; family++) {
        bool whole =
            name ? strcmp(name, family->name) == 0 : plan->options->all || !family->on_request;
        for (const struct workload *workload = family->workloads; workload->name; workload++) {
            if (whole || (name && strcmp(name, workload->name) == 0)) {
                obstacle = add_workload(plan, family, workload);
            }
        }
    }
    if (plan->count == before && obstacle) {
        errx(EXIT_USAGE, "cannot run %s: %s", name ? name : "any workload", obstacle);
    }
    if (plan->count == before && name) {
        errx(EXIT_USAGE, "there is no workload \"%s\" (--list names them)", name);
    }
}

static void find_yardsticks(struct plan *plan, struct row *row)
{
    for (const struct row *other = plan->rows; other <= row; other++) {
        const struct workload *workload = other->setup.workload;
        if (!row->first && workload == row->setup.workload) {
            row->first = other;
        }
        if (strcmp(workload->name, "tumble") == 0 &&
            memcmp(other->choices, row->choices, sizeof row->choices) == 0) {
            row->tumble = other;
        }
    }
}

struct plan plan_make(const struct options *options)
{
    struct plan plan = {.options = options, .rows = allocate(MAX_ROWS, sizeof *plan.rows)};
    if (options->name_count == 0) {
        add_named(&plan, NULL);
    }
    for (size_t i = 0; i < options->name_count; i++) {
        add_named(&plan, options->names[i]);
    }
    for (struct row *row = plan.rows; row < plan.rows + plan.count; row++) {
        find_yardsticks(&plan, row);
        row->seconds = allocate(options->rounds * options->repeats, sizeof *row->seconds);
    }
    return plan;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->rows[i].seconds);
    }
    free(plan->rows);
}

bool plan_sweeps(const struct plan *plan, enum parameter_id id)
{
    return plan->options->sweeps[id].count > 1;
}

const char *row_label(const struct plan *plan, const struct row *row, enum parameter_id id)
{
    return plan->options->sweeps[id].labels[row->choices[id]];
}

size_t row_events(const struct row *row)
{
    return row->setup.recipe.events * row->setup.recipe.laps;
}

double row_seconds(const struct row *row)
{
    return (row->seconds[(row->runs - 1) / 2] + row->seconds[row->runs / 2]) / 2;
}

double row_cost(const struct row *row, const struct row *other)
{
    if (!other || other->wrong || row->setup.workload->is_tiny) {
        return NAN;
    }
    return row_seconds(row) / (double)row_events(row) /
           (row_seconds(other) / (double)row_events(other));
}
