/* Packets grouped into flows by their 5-tuple, and the ten hosts that sent the most each minute. */
#include <inttypes.h>
#include <stdio.h>

#include <weir/weir.h>

typedef struct {
    int64_t time;
    uint8_t from[4], to[4];
    uint16_t from_port, to_port;
    uint8_t protocol;
    int32_t bytes;
} packet;
WEIR_TYPE(packet_type, packet, WEIR_TIME(packet, time, WEIR_SECONDS), WEIR_FIELD(packet, from),
          WEIR_FIELD(packet, to), WEIR_FIELD(packet, from_port), WEIR_FIELD(packet, to_port),
          WEIR_FIELD(packet, protocol), WEIR_FIELD(packet, bytes));

/* A result needs its aggregates, and only those of the other fields that it wants. */
typedef struct {
    weir_time window_start;
    uint8_t from[4];
    int64_t bytes;
} traffic;
WEIR_TYPE(traffic_type, traffic, WEIR_TIME(traffic, window_start, WEIR_NANOSECONDS),
          WEIR_FIELD(traffic, from), WEIR_FIELD(traffic, bytes));

/* Two minutes of twelve hosts. Each talks to one port for 20 seconds, and then to another. */
#define PACKETS 1200
static void capture(packet *packets)
{
    for (int i = 0; i < PACKETS; i++) {
        uint8_t host = 1 + i % 12;
        int second = i / 10;
        uint16_t port = (second / 20 + host) % 2 ? 443 : 22;
        packets[i] = (packet){second, {10, 0, 0, host}, {192, 0, 2, 1}, 50000 + host, port,
                              6,      40 + i * i % 1461};
    }
}

static void print_traffic(weir_context *context, const void *records, size_t count, void *label)
{
    (void)context;
    for (const traffic *t = records; count > 0; t++, count--) {
        printf("%s at %3" PRId64 " s: %d.%d.%d.%d sent %" PRId64 " bytes\n", (const char *)label,
               t->window_start / WEIR_SECONDS, t->from[0], t->from[1], t->from[2], t->from[3],
               t->bytes);
    }
}

static void keep_large(weir_context *context, const void *records, bool *keep, size_t count,
                       void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        keep[i] = ((const traffic *)records)[i].bytes >= 15000;
    }
}

static weir_stream *sum_bytes(weir_stream *window)
{
    weir_aggregate(window, "bytes", WEIR_SUM, "bytes");
    weir_set_result_type(window, &traffic_type);
    weir_discard(weir_side(window, WEIR_LATE));
    return window;
}

int main(void)
{
    static packet captured[PACKETS];
    capture(captured);

    weir_job *job = weir_job_new();
    weir_stream *packets = weir_from_array(job, &packet_type, captured, PACKETS);
    weir_set_event_time(packets, "time", weir_seconds(1));

    weir_stream *by_flow = weir_key_by(packets, "from,to,from_port,to_port,protocol");
    weir_stream *flows = sum_bytes(weir_session(by_flow, weir_seconds(15)));
    weir_to_callback(weir_filter(flows, keep_large, NULL), print_traffic, (char[]){"large flow"});

    weir_stream *hosts = sum_bytes(weir_tumbling(weir_key_by(packets, "from"), weir_minutes(1)));
    weir_to_callback(weir_top(hosts, 10, "bytes"), print_traffic, (char[]){"top talker"});

    weir_status status = weir_job_run(job);
    if (status != WEIR_OK) {
        fprintf(stderr, "%s\n", weir_job_error(job));
    }
    weir_job_free(job);
    return status != WEIR_OK;
}
