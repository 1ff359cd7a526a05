/* The classic socket job: counts names in windows of five seconds of event time.
 *
 * Start `nc -lk 9000`, run this, and type lines such as alice:10 into nc. */
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    weir_str name;
    int64_t time;
} visit;

WEIR_TYPE(visit_type, visit, WEIR_FIELD(visit, name), WEIR_TIME(visit, time, WEIR_SECONDS));

static void show_watermark(size_t task, weir_time watermark, void *user)
{
    (void)task, (void)user;
    if (watermark != WEIR_TIME_MAX) {
        fprintf(stderr, "watermark %lld s\n", (long long)(watermark / WEIR_SECONDS));
    }
}

int main(int argc, char **argv)
{
    weir_job *job = weir_job_new();

    weir_stream *visits = weir_from_socket(job, &visit_type, argc > 1 ? argv[1] : "localhost:9000");
    weir_set_delimiter(visits, ':');
    weir_set_headerless(visits, "name,time");
    weir_set_event_time(visits, "time", weir_seconds(3));
    weir_on_watermark(visits, show_watermark, NULL);

    weir_stream *counts = weir_tumbling(weir_key_by(visits, "name"), weir_seconds(5));
    weir_set_lateness(counts, weir_seconds(2));
    weir_aggregate(counts, "count", WEIR_COUNT, NULL);

    weir_set_time_unit(weir_to_file(counts, "-", WEIR_AUTO_FORMAT), WEIR_SECONDS);
    weir_set_time_unit(weir_to_json_lines(weir_side(counts, WEIR_LATE), "/dev/stderr"),
                       WEIR_SECONDS);
    weir_to_json_lines(weir_side(visits, WEIR_REJECTED), "/dev/stderr");

    weir_status status = weir_job_run(job);
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
