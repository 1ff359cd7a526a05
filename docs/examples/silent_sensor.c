/* An alert when a sensor has been silent for five minutes, and a unit test of it that runs on the
 * test driver, with no threads and no sleeping. */
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    weir_time time;
    int32_t sensor;
} reading;
WEIR_TYPE(reading_type, reading, WEIR_TIME(reading, time, WEIR_NANOSECONDS),
          WEIR_FIELD(reading, sensor));

enum { SILENCE };

/* A sensor's state is its latest reading. Setting the timer again replaces it. */
static void on_readings(weir_context *context, const void *records, void *const *states,
                        size_t count, void *user)
{
    (void)user;
    const reading *readings = records;
    for (size_t i = 0; i < count; i++) {
        *(reading *)states[i] = readings[i];
        weir_set_timer(context, i, SILENCE, weir_after(readings[i].time, weir_minutes(5)));
    }
}

static void on_silence(weir_context *context, const void *keys, void *const *states, size_t count,
                       void *user)
{
    (void)keys, (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, states[i]);
        weir_clear_state(context, i);
    }
}

/* Gives the last reading of each sensor that falls silent. */
static weir_stream *watch_for_silence(weir_stream *readings)
{
    weir_set_event_time(readings, "time", weir_seconds(10));
    /* If every sensor stops, only the clock can move the watermark. */
    weir_set_max_lag(readings, weir_seconds(30));

    weir_stream *alerts = weir_process(weir_key_by(readings, "sensor"), &reading_type,
                                       sizeof(reading), on_readings, NULL);
    weir_add_timer(alerts, SILENCE, WEIR_EVENT_TIME, on_silence);
    /* In arrival order, the reading that ends a silence would reset the timer before it rang. */
    weir_set_event_time_order(alerts);
    weir_discard(weir_side(alerts, WEIR_LATE));
    return alerts;
}

/* ---- The test ---- */

enum { NOBODY, BOILER, FREEZER };

static void report(weir_input *input, int32_t sensor, int64_t minute)
{
    weir_push(input, &(reading){weir_after(0, weir_minutes(minute)), sensor}, 1);
}

/* Whether the one alert since the last call is for `sensor`, or there is none for NOBODY. */
static bool expect_alert(weir_stream *sink, int32_t sensor, const char *claim)
{
    size_t count = 0;
    const reading *alerts = weir_collected(sink, &count);
    bool holds = sensor == NOBODY ? count == 0 : count == 1 && alerts[0].sensor == sensor;
    printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
    return holds;
}

int main(void)
{
    weir_job *job = weir_job_new();
    weir_stream *readings = weir_from_inputs(job, &reading_type);
    weir_input *input = weir_add_input(readings);
    weir_stream *sink = weir_collect(watch_for_silence(readings));
    weir_driver_start(job, 1);

    report(input, BOILER, 0);
    report(input, FREEZER, 0);
    weir_driver_advance(job, weir_minutes(4));
    bool passed = expect_alert(sink, NOBODY, "four minutes of silence are no alert");

    report(input, BOILER, 4);
    weir_driver_advance(job, weir_minutes(2));
    passed &= expect_alert(sink, FREEZER, "the sensor that stayed silent is reported");

    report(input, BOILER, 10);
    weir_driver_advance(job, weir_minutes(5));
    passed &= expect_alert(sink, BOILER, "a reading does not hide the silence before it");

    weir_push_end(input);
    if (weir_job_wait(job) != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(job));
        passed = false;
    }
    passed &= expect_alert(sink, NOBODY, "the end of the input is not a silence");

    weir_job_free(job);
    return !passed;
}
