/* Copies one topic to another through the C API: job FROM TO [INSTANCE COUNT [KEY]]
 *
 * A message's key is a sensor's number, and its value a letter and one byte of reading. */
#include <stdio.h>
#include <stdlib.h>

#include <weir/kafka.h>
#include <weir/weir.h>

typedef struct {
    int64_t time;
    uint32_t sensor;
    weir_str kind;
    int32_t level;
    int64_t offset;
} reading;

WEIR_TYPE(reading_type, reading, WEIR_TIME(reading, time, WEIR_SECONDS),
          WEIR_FIELD(reading, sensor), WEIR_FIELD(reading, kind), WEIR_FIELD(reading, level),
          WEIR_FIELD(reading, offset));

static const char *decode(weir_context *context, const weir_kafka_message *message, void *record,
                          void *user)
{
    (void)context, (void)user;
    if (!message->value.data) {
        return "";
    }
    if (message->value.length != 2) {
        return "not two bytes";
    }
    reading *made = record;
    for (size_t i = 0; i < message->key.length; i++) {
        made->sensor = 10 * made->sensor + (uint32_t)(message->key.data[i] - '0');
    }
    made->kind = (weir_str){message->value.data, 1};
    made->level = (unsigned char)message->value.data[1];
    made->offset = message->offset;
    return NULL;
}

int main(int argc, char **argv)
{
    weir_kafka_source_options from = {
        .until_end = true, .timestamp_field = "time", .decode = decode};
    if (argc > 4) {
        from.instance.number = (unsigned)strtoul(argv[3], NULL, 10);
        from.instance.count = (unsigned)strtoul(argv[4], NULL, 10);
        from.key = argc > 5 ? argv[5] : NULL;
    }
    weir_job *job = weir_job_new();
    weir_stream *readings = weir_from_kafka(job, &reading_type, argv[1], &from);
    weir_to_csv(weir_side(readings, WEIR_REJECTED), "-");
    weir_kafka_sink_options to = {.format = WEIR_CSV, .key = "kind, sensor"};
    weir_set_time_unit(weir_to_kafka(readings, argv[2], &to), WEIR_SECONDS);

    weir_status status = weir_job_run(job);
    fputs(weir_job_error(job), stderr);
    weir_job_free(job);
    return status != WEIR_OK;
}
