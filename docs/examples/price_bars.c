/* One-second price bars (open, high, low, close and VWAP) from two feed threads, until Ctrl-C. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include <weir/weir.h>

typedef struct {
    int64_t time;
    char symbol[8];
    double price;
    int64_t shares;
} trade;
WEIR_TYPE(trade_type, trade, WEIR_TIME(trade, time, WEIR_MILLISECONDS), WEIR_FIELD(trade, symbol),
          WEIR_FIELD(trade, price), WEIR_FIELD(trade, shares));

typedef struct {
    char symbol[8];
    double open, high, low, close, vwap;
    int64_t volume;
    weir_firing firing;
} bar;
WEIR_TYPE(bar_type, bar, WEIR_FIELD(bar, symbol), WEIR_FIELD(bar, open), WEIR_FIELD(bar, high),
          WEIR_FIELD(bar, low), WEIR_FIELD(bar, close), WEIR_FIELD(bar, vwap),
          WEIR_FIELD(bar, volume), WEIR_FIELD(bar, firing));

typedef struct {
    pthread_t thread;
    weir_input *input;
    trade last;
    int64_t volume;
} feed;

static weir_job *job;

static void drain(int signal_number)
{
    (void)signal_number;
    weir_job_drain(job);
}

/* Stands in for an exchange. The push fails once the job is draining, which ends the thread. */
static void *run_feed(void *argument)
{
    feed *self = argument;
    for (trade *last = &self->last;; self->volume += last->shares) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        last->time += 10;
        last->shares = (last->shares * 37 + 11) % 101;
        last->price += (double)(last->shares - 50) / 1000;
        if (weir_push(self->input, last, 1) != WEIR_OK) {
            return NULL;
        }
    }
}

static void print_bars(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context, (void)user;
    for (const bar *b = records; count > 0; b++, count--) {
        printf("%-5s open %.2f high %.2f low %.2f close %.2f vwap %.2f volume %" PRId64 " %s\n",
               b->symbol, b->open, b->high, b->low, b->close, b->vwap, b->volume,
               weir_firing_name(b->firing));
    }
    fflush(stdout);
}

int main(void)
{
    job = weir_job_new();
    weir_stream *trades = weir_from_inputs(job, &trade_type);
    weir_set_event_time(trades, "time", weir_milliseconds(100));
    feed feeds[] = {{.input = weir_add_input(trades), .last = {0, "ACME", 100, 1}},
                    {.input = weir_add_input(trades), .last = {0, "GLOBX", 40, 2}}};

    weir_stream *bars = weir_tumbling(weir_key_by(trades, "symbol"), weir_seconds(1));
    weir_aggregate(bars, "open", WEIR_FIRST, "price");
    weir_aggregate(bars, "high", WEIR_MAX, "price");
    weir_aggregate(bars, "low", WEIR_MIN, "price");
    weir_aggregate(bars, "close", WEIR_LAST, "price");
    weir_aggregate(bars, "volume", WEIR_SUM, "shares");
    weir_aggregate_weighted_mean(bars, "vwap", "price", "shares");
    weir_set_result_type(bars, &bar_type);
    weir_to_callback(bars, print_bars, NULL);
    weir_discard(weir_side(bars, WEIR_LATE));

    sigaction(SIGINT, &(struct sigaction){.sa_handler = drain, .sa_flags = SA_RESTART}, NULL);
    weir_status status = weir_job_start(job);
    if (status == WEIR_OK) {
        pthread_create(&feeds[0].thread, NULL, run_feed, &feeds[0]);
        pthread_create(&feeds[1].thread, NULL, run_feed, &feeds[1]);
        pthread_join(feeds[0].thread, NULL);
        pthread_join(feeds[1].thread, NULL);
        status = weir_job_wait(job);
    }
    signal(SIGINT, SIG_DFL);

    if (status == WEIR_OK) {
        printf("%" PRId64 " shares were traded\n", feeds[0].volume + feeds[1].volume);
    } else {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
