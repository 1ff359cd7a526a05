/* What only files can show: other ways of writing the input, and commands with no window. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "stages.h"
#include "system.h"

static void spell_iso_time(struct speller *speller, struct event event)
{
    struct tm parts;
    gmtime_r(&(time_t){event.ts / 1000}, &parts);
    char seconds[32];
    strftime(seconds, sizeof seconds, "%FT%T", &parts);
    spell_text(speller, "ts", "%s.%03dZ", seconds, (int)(event.ts % 1000));
    spell_text(speller, "key", "k%" PRIu64, event.key);
    spell_number(speller, "value", "%" PRId64, event.value);
}

static void measure_rows(const struct span *all, struct tally *tally)
{
    for (size_t i = 0; i < all->count; i++) {
        tally_result(tally, all->key, all->events[i].ts, 0, all->events[i].value);
    }
}

/* The checksum is of how many rows are out of order, and by how much at most. */
static struct tally tally_advice(FILE *output)
{
    struct tally tally = {.results = strtoull(json_member(output, "rows"), NULL, 10)};
    int64_t behind = strtoll(json_member(output, "behind"), NULL, 10);
    tally.checksum = (uint64_t)fold(behind, strtoll(json_member(output, "max"), NULL, 10));
    return tally;
}

static struct tally expect_advice(const struct trial *trial, const struct reference *reference)
{
    struct tally tally = {.results = trial->setup->recipe.events};
    int64_t behind = 0;
    for (size_t i = 0; i < tally.results; i++) {
        behind += reference->events[i].behind_ms > 0;
    }
    tally.checksum = (uint64_t)fold(behind, reference->most_behind_ms);
    return tally;
}

#define ADVISE "advise FILES --time=ts --time-unit=ms --json"

/* Writing the files takes longer than the job, so they are small. */
#define FILES(format) .recipe.events = 2000000, .input = (format)

/* clang-format off */
const struct workload file_workloads[] = {
    {"jsonl", "csv, from JSON Lines",
     TUMBLE, FILES(FROM_JSON_LINES), SUM},
    {"gzip", "csv, from gzipped files",
     TUMBLE, FILES(FROM_GZIP), SUM},
    {"iso-times", "csv, with times in ISO 8601",
     TUMBLE, FILES(FROM_CSV), .spell = spell_iso_time, .command = RUN_SUM, .measure = measure_sum},
    {"forward", "`weir run` with no window, which writes every row",
     FILES(FROM_CSV), .command = "run FILES", .measure = measure_rows},
    {"advise", "`weir advise` on the files of csv",
     FILES(FROM_CSV), .command = ADVISE, .tally_report = tally_advice, .expect = expect_advice},
    {"advise-window", "the same, for the windows of tumble",
     TUMBLE, FILES(FROM_CSV), .command = ADVISE " WINDOW --key=key", .tally_report = tally_advice,
     .expect = expect_advice},
    {0},
};
/* clang-format on */
