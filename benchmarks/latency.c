/* The generator's loop is open: each event is due at a set time, whatever became of the last, and
 * delays count from then. So a stall anywhere, in the generator too, counts against every window
 * that it holds up. The generator sleeps between ticks, to leave the cores to the job. */
#include "latency.h"

#include <err.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#include "memory.h"
#include "system.h"

/* A window closes at every tick. They are short so that there are enough for a high percentile. */
#define TICK_NS 100000
#define TICKS_PER_SECOND (WEIR_SECONDS / TICK_NS)
#define WARM_UP_TICKS 1000
#define READING_KEYS 16
#define MOST_READINGS_PER_TICK 1000

/* A percentile is shown only if this many samples lie beyond it. */
#define LEAST_TAIL 10

struct reading {
    int64_t time; /* Nanoseconds from the start. */
    uint64_t key;
    int64_t value;
};
WEIR_TYPE(reading_type, struct reading, WEIR_TIME(struct reading, time, WEIR_NANOSECONDS),
          WEIR_FIELD(struct reading, key), WEIR_FIELD(struct reading, value));

WEIR_TYPE(total_type, struct result, WEIR_TIME(struct result, window_start, WEIR_NANOSECONDS),
          WEIR_FIELD(struct result, key), WEIR_FIELD(struct result, count),
          WEIR_FIELD(struct result, figure));

struct experiment {
    size_t ticks;
    size_t readings_per_tick; /* Or 0, for the bare wake-up. */
    int64_t start;            /* By the clock. */
    int64_t *wakings;         /* How long after each tick the generator woke. */
    int64_t *delays;          /* And the last result came, of the window that the tick closes. */
    weir_input *input;
    sem_t wake_up;
    struct tally tally;
};

static int64_t due_time(const struct experiment *experiment, size_t tick)
{
    return experiment->start + (int64_t)(tick + 1) * TICK_NS;
}

static struct reading reading_numbered(const struct experiment *experiment, size_t number)
{
    return (struct reading){(int64_t)(number * TICK_NS / experiment->readings_per_tick),
                            mix(number) % READING_KEYS, (int64_t)(number % VALUE_RANGE)};
}

/* A tick's last reading is due at the tick itself. It is the first of the next window. */
static void push_readings(const struct experiment *experiment, size_t tick)
{
    struct reading readings[MOST_READINGS_PER_TICK];
    size_t count = experiment->readings_per_tick;
    for (size_t i = 0; i < count; i++) {
        readings[i] = reading_numbered(experiment, tick * count + i + 1);
    }
    weir_push(experiment->input, readings, count);
}

static void generate(struct experiment *experiment)
{
    prctl(PR_SET_TIMERSLACK, 1UL); /* By default a sleep may last 50 us longer than asked. */
    experiment->start = nanoseconds_now();
    for (size_t tick = 0; tick < experiment->ticks; tick++) {
        int64_t due = due_time(experiment, tick);
        struct timespec until = {.tv_sec = due / WEIR_SECONDS, .tv_nsec = due % WEIR_SECONDS};
        while (nanoseconds_now() < due) {
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        }
        experiment->wakings[tick] = nanoseconds_now() - due;
        if (experiment->input) {
            push_readings(experiment, tick);
        } else {
            sem_post(&experiment->wake_up);
        }
    }
    prctl(PR_SET_TIMERSLACK, 0UL);
}

static void *note_wake_ups(void *argument)
{
    struct experiment *experiment = argument;
    for (size_t tick = 0; tick < experiment->ticks;) {
        if (sem_wait(&experiment->wake_up) == 0) {
            experiment->delays[tick] = nanoseconds_now() - due_time(experiment, tick);
            tick++;
        }
    }
    return NULL;
}

static void run_bare(struct experiment *experiment)
{
    sem_init(&experiment->wake_up, 0, 0);
    pthread_t thread = start_thread(note_wake_ups, experiment);
    generate(experiment);
    pthread_join(thread, NULL);
    sem_destroy(&experiment->wake_up);
}

static void note_results(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    struct experiment *experiment = user;
    int64_t now = nanoseconds_now();
    for (const struct result *result = records; count > 0; result++, count--) {
        size_t tick = (size_t)(result->window_start / TICK_NS);
        tally_result(&experiment->tally, result->key, (int64_t)tick, result->count, result->figure);
        if (tick < experiment->ticks) {
            experiment->delays[tick] = now - due_time(experiment, tick);
        }
    }
}

static struct tally expect_totals(const struct experiment *experiment)
{
    struct tally tally = {0};
    size_t per_tick = experiment->readings_per_tick;
    for (size_t tick = 0, number = 1; tick <= experiment->ticks; tick++) {
        struct result totals[READING_KEYS] = {0};
        for (; number < (tick + 1) * per_tick && number <= experiment->ticks * per_tick; number++) {
            struct reading reading = reading_numbered(experiment, number);
            totals[reading.key].count++;
            totals[reading.key].figure += reading.value;
        }
        for (uint64_t key = 0; key < READING_KEYS; key++) {
            if (totals[key].count > 0) {
                tally_result(&tally, key, (int64_t)tick, totals[key].count, totals[key].figure);
            }
        }
    }
    return tally;
}

static void run_job(struct experiment *experiment, const struct sweep *workers)
{
    weir_job *job = weir_job_new();
    if (workers->count > 0) {
        weir_job_set_workers(job, workers->values[0]);
    }
    weir_stream *readings = weir_from_inputs(job, &reading_type);
    experiment->input = weir_add_input(readings);
    weir_set_event_time(readings, "time", weir_seconds(0));
    weir_stream *window = weir_tumbling(weir_key_by(readings, "key"), weir_nanoseconds(TICK_NS));
    weir_set_result_type(window, &total_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_aggregate(window, "figure", WEIR_SUM, "value");
    weir_discard(weir_side(window, WEIR_LATE));
    weir_to_callback(window, note_results, experiment);

    if (weir_job_start(job) == WEIR_OK) {
        generate(experiment);
        weir_push_end(experiment->input);
    }
    if (weir_job_wait(job) != WEIR_OK) {
        errx(EXIT_FAILURE, "latency: %s", weir_job_error(job));
    }
    weir_job_free(job);
    struct tally expected = expect_totals(experiment);
    if (experiment->tally.results != expected.results ||
        experiment->tally.checksum != expected.checksum) {
        errx(EXIT_FAILURE, "latency: the results are wrong");
    }
}

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The delay in microseconds that only one sample in `odds` exceeds. */
static double percentile(const int64_t *sorted, size_t count, size_t odds)
{
    size_t tail = count / odds;
    return tail < LEAST_TAIL ? NAN : (double)sorted[count - 1 - tail] / 1e3;
}

static struct line summarise(const struct experiment *experiment)
{
    int64_t *delays = experiment->delays + WARM_UP_TICKS;
    size_t count = experiment->ticks - WARM_UP_TICKS;
    int64_t *since_waking = allocate(count, sizeof *since_waking);
    for (size_t i = 0; i < count; i++) {
        since_waking[i] = delays[i] - experiment->wakings[WARM_UP_TICKS + i];
    }
    qsort(delays, count, sizeof *delays, compare_delays);
    qsort(since_waking, count, sizeof *since_waking, compare_delays);

    size_t rate = experiment->readings_per_tick * TICKS_PER_SECOND;
    struct line line = {0};
    add_text(&line, "path", -12, rate > 0 ? "window" : "bare wake-up");
    add_real(&line, "events_per_second", 17, 0, rate > 0 ? (double)rate : NAN);
    add_integer(&line, "samples", 8, count);
    add_real(&line, "p50_us", 8, 1, percentile(delays, count, 2));
    add_real(&line, "p99_us", 8, 1, percentile(delays, count, 100));
    add_real(&line, "p99.99_us", 9, 1, percentile(delays, count, 10000));
    add_real(&line, "max_us", 8, 1, (double)delays[count - 1] / 1e3);
    add_real(&line, "p99_from_push_us", 16, 1, percentile(since_waking, count, 100));
    free(since_waking);
    return line;
}

void report_latency(const struct options *options)
{
    static const size_t readings_per_tick[] = {0, 100, MOST_READINGS_PER_TICK};
    for (size_t i = 0; i < sizeof readings_per_tick / sizeof readings_per_tick[0]; i++) {
        struct experiment experiment = {
            .ticks = WARM_UP_TICKS + options->latency_ms * TICKS_PER_SECOND / 1000,
            .readings_per_tick = readings_per_tick[i],
        };
        experiment.wakings = allocate(experiment.ticks, sizeof *experiment.wakings);
        experiment.delays = allocate(experiment.ticks, sizeof *experiment.delays);
        if (experiment.readings_per_tick > 0) {
            run_job(&experiment, &options->sweeps[WORKERS]);
        } else {
            run_bare(&experiment);
        }
        struct line line = summarise(&experiment);
        if (i == 0) {
            print_heading(&line, options->format);
        }
        print_line(&line, options->format);
        free(experiment.wakings);
        free(experiment.delays);
    }
}
