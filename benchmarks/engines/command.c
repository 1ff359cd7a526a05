/* A whole `weir` process, from files to a file. */
#include <assert.h>
#include <err.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "check/output.h"
#include "engine.h"
#include "memory.h"
#include "system.h"

#define MAX_WORDS (MAX_SOURCES + 64)

struct words {
    char *each[MAX_WORDS + 1];
    size_t count;
};

/* Takes over `word`, which is from the heap. */
static void add_word(struct words *words, char *word)
{
    assert(words->count < MAX_WORDS);
    words->each[words->count++] = word;
}

static void add_duration(struct words *words, const char *option, int64_t milliseconds)
{
    add_word(words, format_text("--%s=%" PRId64 "ms", option, milliseconds));
}

/* The weir that is beside this program. */
static char *find_command(void)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        err(EXIT_FAILURE, "/proc/self/exe");
    }
    return format_text("%s/weir", dirname(self));
}

static void add_window(struct words *words, const struct shape *shape)
{
    if (shape->gap_ms > 0) {
        add_duration(words, "session", shape->gap_ms);
    } else if (shape->slide_ms == shape->size_ms) {
        add_duration(words, "tumbling", shape->size_ms);
    } else {
        add_word(words, format_text("--sliding=%" PRId64 "ms/%" PRId64 "ms", shape->size_ms,
                                    shape->slide_ms));
    }
    if (shape->lateness_ms > 0) {
        add_duration(words, "lateness", shape->lateness_ms);
    }
}

static void add_expansion(struct words *words, const struct trial *trial, const char *word)
{
    const struct setup *setup = trial->setup;
    if (strcmp(word, "FILES") == 0) {
        for (size_t source = 0; source < setup->recipe.sources; source++) {
            add_word(words, format_text("%s", trial->files->paths[source]));
        }
    } else if (strcmp(word, "WINDOW") == 0) {
        add_window(words, &setup->shape);
    } else if (strcmp(word, "BOUND") != 0) {
        add_word(words, format_text("%s", word));
    } else if (has_bound(setup)) {
        add_duration(words, "bound", setup->recipe.disorder_ms);
        add_word(words, format_text("--drop-late"));
    }
}

/* The others go to standard output, which is a file too. */
static bool needs_a_path(enum output output)
{
    return output == TO_GZIP || output == TO_SQLITE;
}

static void add_settings(struct words *words, const struct trial *trial, const char *path)
{
    static const char *const formats[] = {
        [TO_DEFAULT] = "csv", [TO_CSV] = "csv",  [TO_TSV] = "tsv",       [TO_JSON_LINES] = "jsonl",
        [TO_TABLE] = "table", [TO_GZIP] = "csv", [TO_SQLITE] = "sqlite",
    };
    const struct setup *setup = trial->setup;
    if (!setup->workload->tally_report) {
        add_word(words, format_text("--output-format=%s", formats[setup->output]));
    }
    if (needs_a_path(setup->output)) {
        add_word(words, format_text("--output=%s", path));
    }
    if (setup->workers > 0) {
        add_word(words, format_text("--workers=%zu", setup->workers));
    }
}

static struct outcome run(struct trial *trial)
{
    const struct workload *workload = trial->setup->workload;
    char *path = output_path(trial);
    struct words words = {0};
    add_word(&words, find_command());
    char *template = format_text("%s", workload->command);
    for (char *rest = template; rest;) {
        add_expansion(&words, trial, strsep(&rest, " "));
    }
    free(template);
    add_settings(&words, trial, path);

    FILE *output = needs_a_path(trial->setup->output) ? temporary_file() : fopen(path, "w+");
    if (!output) {
        err(EXIT_FAILURE, "%s", path);
    }
    struct cost cost = run_program(words.each, output);
    struct outcome outcome = {.seconds = cost.seconds, .peak_bytes = cost.peak_bytes};
    outcome.tally =
        workload->tally_report ? workload->tally_report(output) : tally_output(trial->setup, path);
    fclose(output);
    while (words.count > 0) {
        free(words.each[--words.count]);
    }
    free(path);
    return outcome;
}

static const char *obstacle(const struct setup *setup)
{
    if (!setup->workload->command) {
        return "the weir command has no such feature, so it cannot read files";
    }
    if (setup->workload->tally_report && setup->output != TO_DEFAULT) {
        return "it cannot take --output";
    }
    if (setup->recipe.laps > 1 || setup->batch > 0 || setup->combining != WEIR_COMBINE_ADAPTIVE ||
        setup->checkpoint_ms > 0 || setup->trace) {
        return "--laps, --batch, --combining, --checkpoint-every and --trace are not for files";
    }
    return NULL;
}

const struct engine command_engine = {.obstacle = obstacle, .run = run};
