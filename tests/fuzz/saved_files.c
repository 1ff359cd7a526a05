/* The same as checkpoints.c, for what file sources and sinks save: positions, fingerprints, headers
 * and how far each output had got. damage.h says what an input is. */
#include <weir/weir.h>

#include "damage.h"

typedef struct {
    int64_t time;
    weir_str key;
    weir_row row;
} event;

WEIR_TYPE(event_type, event, WEIR_TIME(event, time, WEIR_SECONDS), WEIR_FIELD(event, key),
          WEIR_ROW(event, row));

/* The late rows have a draft, since there is an earlier file to keep. */
static const char *const outputs[] = {"out/late.csv", "out/.late.csv.unfinished", "out/all.db"};
static struct snapshot outputs_at_drain[sizeof outputs / sizeof outputs[0]];

static void write_text(const char *name, const char *text)
{
    FILE *file = fopen(SCRATCH(name), "w");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* It is so long that the drain finds it at a position between two chunks. */
static void write_long_input(const char *name)
{
    FILE *file = fopen(SCRATCH(name), "w");
    require(file && fputs("key;note;time\n", file) >= 0);
    for (int i = 0; i < 60; i++) {
        require(fprintf(file, "b;%*s;%d\n", i == 8 ? 60000 : i > 15 ? 900 : 1, "", 10 * i) > 0);
    }
    require(fclose(file) == 0);
}

static weir_stream *build(weir_job *job)
{
    weir_job_set_workers(job, 1);
    weir_job_set_batch_size(job, 1);
    weir_job_set_memory_limit(job, (size_t)256 << 20);
    weir_job_set_checkpoints(job, SCRATCH("state"), weir_days(1000));
    weir_stream *source = weir_from_files(job, &event_type, (const char *[]){SCRATCH("in-*")}, 1);
    weir_set_event_time(source, "time", weir_seconds(0));
    weir_discard(weir_side(source, WEIR_REJECTED));
    weir_stream *window = weir_tumbling(weir_key_by(source, "key"), weir_seconds(10));
    weir_aggregate(window, "count", WEIR_COUNT, NULL);

    weir_stream *late = weir_side(window, WEIR_LATE);
    weir_set_rows_of(weir_to_csv(late, SCRATCH("out/late.csv")), source);
    weir_stream *table = weir_to_file(late, SCRATCH("out/all.db"), WEIR_SQLITE);
    weir_set_sqlite_table(table, "late");
    weir_set_rows_of(table, source);
    weir_to_file(window, SCRATCH("out/all.db"), WEIR_SQLITE);
    return source;
}

static void drain_near_the_end(const weir_trace_event *trace, void *job)
{
    if (trace->read.latest >= weir_seconds(240).nanoseconds) {
        weir_job_drain(job);
    }
}

static void make_original(void)
{
    make_empty_directory("out");
    write_text("out/late.csv", "earlier\n");
    write_text("in-1.csv", "time,key\n1,a\n22,a\n2,late\n");
    write_text("in-2.jsonl", "{\"time\":31,\"key\":\"c\"}\n{\"time\":3,\"key\":\"late\"}\n");
    write_long_input("in-3.csv");

    weir_job *job = weir_job_new();
    weir_stream *source = build(job);
    weir_trace(job, WEIR_TRACE_READ, drain_near_the_end, job);
    require(weir_driver_start(job, 1) == WEIR_OK && weir_job_wait(job) == WEIR_OK);
    require(weir_was_cut_short(source));
    weir_job_free(job);
    checkpoint_keep();
    for (size_t i = 0; i < sizeof outputs / sizeof outputs[0]; i++) {
        snapshot_take(&outputs_at_drain[i], outputs[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (outputs_at_drain[0].size == 0) {
        make_original();
    }
    checkpoint_damage(data, size);
    make_empty_directory("out");
    for (size_t i = 0; i < sizeof outputs / sizeof outputs[0]; i++) {
        snapshot_put(&outputs_at_drain[i], outputs[i]);
    }
    weir_job *job = weir_job_new();
    build(job);
    weir_driver_start(job, 1);
    require(weir_job_wait(job) == WEIR_OK || (size > 0 && *weir_job_error(job)));
    weir_job_free(job);
    return 0;
}
