#include "parameters.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../tools/weir/duration.h"

#define HOUR_MS UINT64_C(3600000)

static const char *const inputs[] = {"memory", "csv", "jsonl", "gzip", NULL};
static const char *const outputs[] = {"default", "csv",  "tsv",    "jsonl",
                                      "table",   "gzip", "sqlite", NULL};
static const char *const engines[] = {"weir", "read", "loop", "duckdb", "flink", NULL};
static const char *const combinings[] = {
    [WEIR_COMBINE_ADAPTIVE] = "adaptive",
    [WEIR_COMBINE_ALWAYS] = "always",
    [WEIR_COMBINE_NEVER] = "off",
    NULL,
};

/* clang-format off */
const struct parameter parameters[] = {
    [EVENTS] = {"events", "in all the sources together (10M)", NUMBER, 1, UINT32_MAX, NULL},
    [LAPS] = {"laps", "read the events this often, each time later (1)", NUMBER, 1, 10000, NULL},
    [SEED] = {"seed", "picks the events (1)", NUMBER, 0, UINT64_MAX, NULL},
    [KEYS] = {"keys", "how many to draw from (1k)", NUMBER, 1, 100000000, NULL},
    [SKEW] = {"skew", "the percentage of events that favour a few keys (0)", NUMBER, 0, 100, NULL},
    [DISORDER] = {"disorder", "how far out of order events are, and the bound (100ms)",
                  DURATION, 0, MOST_DISORDER_MS, NULL},
    [SOURCES] = {"sources", "each with a watermark of its own (2)", NUMBER, 1, MAX_SOURCES, NULL},
    [WINDOW] = {"window", "its size, or a session's gap (1s)", DURATION, 1, 24 * HOUR_MS, NULL},
    [SLIDE] = {"slide", "of the windows that slide", DURATION, 1, 24 * HOUR_MS, NULL},
    [INPUT] = {"input", "files go through the command", CHOICE, 0, 0, inputs},
    [OUTPUT] = {"output", "results", CHOICE, 0, 0, outputs},
    [WORKERS] = {"workers", "threads (one for each usable core)",
                 NUMBER, 1, WEIR_MAX_PARALLELISM, NULL},
    [BATCH] = {"batch", "the most records in a batch", NUMBER, 1, WEIR_MAX_BATCH, NULL},
    [COMBINING] = {"combining", "ahead of the shuffle", CHOICE, 0, 0, combinings},
    [CHECKPOINT_EVERY] = {"checkpoint-every", "take checkpoints, in $TMPDIR (0s: none)",
                          DURATION, 0, HOUR_MS, NULL},
    [ENGINE] = {"engine", "Weir, baselines and peers", CHOICE, 0, 0, engines},
};
/* clang-format on */

/* Digits, and perhaps k for thousands or M for millions. */
static bool read_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    uint64_t digits = strtoull(text, &end, 10);
    uint64_t scale = *end == 'k' ? 1000 : *end == 'M' ? 1000000 : 1;
    return isdigit((unsigned char)*text) && errno == 0 && end[scale > 1] == '\0' &&
           !__builtin_mul_overflow(digits, scale, number);
}

static bool read_milliseconds(const char *text, uint64_t *milliseconds)
{
    weir_duration duration = {0};
    bool valid = strcmp(text, "0") == 0 || parse_duration(text, &duration);
    *milliseconds = (uint64_t)(duration.nanoseconds / WEIR_MILLISECONDS);
    return valid && duration.nanoseconds % WEIR_MILLISECONDS == 0;
}

static uint64_t parse_choice(const struct parameter *parameter, const char *text)
{
    for (uint64_t i = 0; parameter->choices[i]; i++) {
        if (strcmp(text, parameter->choices[i]) == 0) {
            return i;
        }
    }
    errx(EXIT_USAGE, "--%s cannot be \"%s\" (--help lists the choices)", parameter->name, text);
}

uint64_t parameter_parse(const struct parameter *parameter, const char *text)
{
    if (parameter->kind == CHOICE) {
        return parse_choice(parameter, text);
    }
    uint64_t value;
    bool is_number = parameter->kind == NUMBER;
    if (!(is_number ? read_number : read_milliseconds)(text, &value) || value < parameter->least ||
        value > parameter->most) {
        errx(EXIT_USAGE, "--%s takes %s from %" PRIu64 " to %" PRIu64 "%s, not \"%s\"",
             parameter->name, is_number ? "a whole number" : "a duration", parameter->least,
             parameter->most, is_number ? "" : " whole milliseconds, such as 250ms or 1s", text);
    }
    return value;
}

static bool slides(const struct workload *workload)
{
    return workload->shape.slide_ms != workload->shape.size_ms;
}

/* A workload keeps its kind of window, or its lack of one. */
static void resize_window(struct setup *setup, int64_t size_ms)
{
    struct shape *shape = &setup->shape;
    if (shape->gap_ms > 0) {
        shape->gap_ms = size_ms;
    } else if (shape->size_ms > 0) {
        shape->size_ms = size_ms;
        shape->slide_ms = slides(setup->workload) ? shape->slide_ms : size_ms;
    }
}

void parameter_apply(enum parameter_id id, uint64_t value, struct setup *setup)
{
    struct recipe *recipe = &setup->recipe;
    struct shape *shape = &setup->shape;
    /* clang-format off */
    switch (id) {
    case EVENTS:           recipe->events = value; break;
    case LAPS:             recipe->laps = value; break;
    case SEED:             recipe->seed = value; break;
    case KEYS:             recipe->keys = value; break;
    case SKEW:             recipe->skew_percent = value; break;
    case DISORDER:         recipe->disorder_ms = (int64_t)value; break;
    case SOURCES:          recipe->sources = value; break;
    case WINDOW:           resize_window(setup, (int64_t)value); break;
    case SLIDE:            shape->slide_ms = slides(setup->workload) ? (int64_t)value
                                                                     : shape->slide_ms; break;
    case INPUT:            setup->input = (enum input)value; break;
    case OUTPUT:           setup->output = (enum output)value; break;
    case WORKERS:          setup->workers = value; break;
    case BATCH:            setup->batch = value; break;
    case COMBINING:        setup->combining = (weir_combining)value; break;
    case CHECKPOINT_EVERY: setup->checkpoint_ms = (int64_t)value; break;
    case ENGINE:           setup->runner = (enum runner)value; break;
    case PARAMETER_COUNT:  break;
    }
    /* clang-format on */
}
