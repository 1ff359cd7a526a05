#include <stdio.h>

#include <weir/formats.h>
#include <weir/weir.h>

typedef struct {
    int64_t time;
    weir_str symbol;
    double price;
} trade;
WEIR_TYPE(trade_type, trade, WEIR_TIME(trade, time, WEIR_MILLISECONDS), WEIR_FIELD(trade, symbol),
          WEIR_FIELD(trade, price));

int main(void)
{
    weir_job *job = weir_job_new();

    weir_stream *trades = weir_from_csv(job, &trade_type, "trades-*.csv");
    weir_set_event_time(trades, "time", weir_seconds(3));

    weir_stream *bars = weir_tumbling(weir_key_by(trades, "symbol"), weir_seconds(5));
    weir_set_lateness(bars, weir_seconds(2));
    weir_aggregate(bars, "trades", WEIR_COUNT, NULL);
    weir_aggregate(bars, "high", WEIR_MAX, "price");

    weir_to_csv(bars, "-");
    weir_to_csv(weir_side(bars, WEIR_LATE), "late.csv");

    weir_status status = weir_job_run(job);
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
