/* Sums an array by name. This is both C11 and C++17. */
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    int64_t time;
    char name[8];
    double value;
} sample;
WEIR_TYPE(sample_type, sample, WEIR_TIME(sample, time, WEIR_SECONDS), WEIR_FIELD(sample, name),
          WEIR_FIELD(sample, value));

typedef struct {
    char name[8];
    double sum;
} total;
WEIR_TYPE(total_type, total, WEIR_FIELD(total, name), WEIR_FIELD(total, sum));

int main(void)
{
    static const sample samples[] = {{1, "a", 1.5}, {2, "a", 2}};
    weir_job *job = weir_job_new();
    weir_stream *source = weir_from_array(job, &sample_type, samples, 2);
    weir_set_event_time(source, "time", weir_no_bound());
    weir_stream *window = weir_tumbling(weir_key_by(source, "name"), weir_minutes(1));
    weir_aggregate(window, "sum", WEIR_SUM, "value");
    weir_set_result_type(window, &total_type);
    weir_stream *sink = weir_collect(window);

    weir_status status = weir_job_run(job);
    size_t count = 0;
    for (const total *t = (const total *)weir_collected(sink, &count); count > 0; t++, count--) {
        printf("%s,%g\n", t->name, t->sum);
    }
    fputs(weir_job_error(job), stderr);
    weir_job_free(job);
    return status != WEIR_OK;
}
