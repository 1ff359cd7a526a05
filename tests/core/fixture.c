/* Builders assert for themselves, because Check's assertions allocate, and some tests withhold
 * memory. */
#undef NDEBUG
#include "fixture.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const weir_field reading_fields[] = {WEIR_TIME(reading, time, WEIR_MILLISECONDS),
                                            WEIR_FIELD(reading, sensor),
                                            WEIR_FIELD(reading, value)};
const weir_type reading_type = {"reading", sizeof(reading), reading_fields, LENGTH(reading_fields)};

weir_job *job;
weir_input *inputs[4];
weir_stream *results;
weir_stream *late;
static size_t inputs_added;

static struct {
    const weir_stream *sink;
    const weir_type *type;
} collectors[8];
static size_t collectors_added;

void new_job(void)
{
    job = weir_job_new();
    weir_job_set_workers(job, 3);
    inputs_added = 0;
    collectors_added = 0;
}

void free_job(void)
{
    weir_job_free(job);
    job = NULL;
}

/* ---- Building ---- */

/* The sensors point into `text`. */
static size_t parse_into(reading *readings, const char *text)
{
    size_t count = 0;
    while (*text != '\0') {
        assert(count < MOST_RECORDS);
        char *rest = NULL;
        reading *next = &readings[count++];
        next->time = llround(strtod(text, &rest) * 1000);
        next->sensor = (weir_str){rest + 1, strcspn(rest + 1, " ,")};
        rest += 1 + next->sensor.length;
        next->value = *rest == ' ' ? strtoll(rest, &rest, 10) : 1;
        text = rest + strspn(rest, ", ");
    }
    return count;
}

const reading *parse_readings(const char *text, size_t *count)
{
    reading *readings = weir_job_alloc(job, MOST_RECORDS * sizeof *readings);
    *count = readings ? parse_into(readings, text) : 0;
    return readings;
}

reading *numbered_readings(size_t count)
{
    reading *readings = weir_job_alloc(job, count * sizeof *readings);
    for (size_t i = 0; i < count; i++) {
        readings[i] = (reading){(int64_t)i, {"a", 1}, (int64_t)i};
    }
    return readings;
}

weir_stream *untimed(const char *text)
{
    size_t count = 0;
    const reading *readings = parse_readings(text, &count);
    return weir_from_array(job, &reading_type, readings, count);
}

void add_split(weir_stream *source, const char *text)
{
    size_t count = 0;
    const reading *readings = parse_readings(text, &count);
    weir_add_array(source, readings, count);
}

weir_stream *untimed_live(size_t input_count)
{
    weir_stream *source = weir_from_inputs(job, &reading_type);
    for (size_t i = 0; i < input_count; i++) {
        inputs[inputs_added++] = weir_add_input(source);
    }
    return source;
}

static weir_stream *timed(weir_stream *source, weir_duration bound)
{
    weir_set_event_time(source, "time", bound);
    return source;
}

weir_stream *replayed(const char *text, weir_duration bound)
{
    return timed(untimed(text), bound);
}

weir_stream *live(size_t input_count, weir_duration bound)
{
    return timed(untimed_live(input_count), bound);
}

weir_stream *unordered(const char *text)
{
    return replayed(text, weir_no_bound());
}

weir_stream *by_sensor(weir_stream *stream)
{
    return weir_key_by(stream, "sensor");
}

weir_stream *collect(weir_stream *stream)
{
    weir_stream *sink = weir_collect(stream);
    assert(collectors_added < LENGTH(collectors));
    collectors[collectors_added].sink = sink;
    collectors[collectors_added++].type = weir_stream_type(stream);
    return sink;
}

const weir_type *collected_type(const weir_stream *sink)
{
    size_t i = 0;
    while (collectors[i].sink != sink) {
        i++;
    }
    return collectors[i].type;
}

weir_stream *counted(weir_stream *window)
{
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    results = collect(window);
    return window;
}

weir_stream *watched(weir_stream *window)
{
    late = collect(weir_side(counted(window), WEIR_LATE));
    return window;
}

weir_stream *count_by_tens(weir_stream *stream)
{
    return watched(weir_tumbling(by_sensor(stream), weir_seconds(10)));
}

void copy_readings(weir_context *context, const void *records, void *copies, size_t count,
                   void *user)
{
    (void)context, (void)user;
    memcpy(copies, records, count * sizeof(reading));
}

void emit_readings(weir_context *context, const void *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        weir_emit(context, i, (const reading *)records + i);
    }
}

void running_total(weir_context *context, const void *records, void *const *states, size_t count,
                   void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        reading result = ((const reading *)records)[i];
        result.value = *(int64_t *)states[i] += result.value;
        weir_emit(context, i, &result);
    }
}

void add_values(weir_context *context, const void *const *lefts, const void *const *rights,
                void *sums, size_t count, void *user)
{
    (void)context, (void)user;
    for (size_t i = 0; i < count; i++) {
        reading *sum = (reading *)sums + i;
        *sum = *(const reading *)lefts[i];
        sum->value += ((const reading *)rights[i])->value;
    }
}

void sum_values(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)user += ((const reading *)records)[i].value;
    }
}

/* ---- Running ---- */

void queue(size_t input, const char *text)
{
    reading readings[MOST_RECORDS];
    expect_ok(weir_push(inputs[input], readings, parse_into(readings, text)));
}

void push(size_t input, const char *text)
{
    queue(input, text);
    settle();
}

void push_watermark(size_t input, int64_t second)
{
    expect_ok(weir_push_watermark(inputs[input], at_second(second)));
    settle();
}

void go_idle(size_t input)
{
    expect_ok(weir_push_idle(inputs[input]));
    settle();
}

void end_input(size_t input)
{
    expect_ok(weir_push_end(inputs[input]));
    settle();
}

void finish(void)
{
    for (size_t i = 0; i < inputs_added; i++) {
        weir_push_end(inputs[i]);
    }
    expect_ok(weir_job_wait(job));
}

void run(void)
{
    start();
    finish();
}

/* ---- Checking ---- */

static void print_field(FILE *out, const weir_field *field, const void *record)
{
    if (field->kind >= WEIR_KIND_STR && field->kind <= WEIR_KIND_BYTES) {
        weir_str text = weir_field_text(field, record);
        fprintf(out, "%.*s", text.data ? (int)text.length : 1, text.data ? text.data : "-");
        return;
    }
    weir_number number = weir_field_number(field, record);
    if (number.form == WEIR_MISSING) {
        fputc('-', out);
    } else if (number.form == WEIR_REAL) {
        fprintf(out, "%g", number.real);
    } else if (field->kind == WEIR_KIND_TIME) {
        fprintf(out, "%.12g", (double)number.integer * field->unit / WEIR_SECONDS);
    } else if (field->kind == WEIR_KIND_FIRING) {
        fputs(weir_firing_name((weir_firing)number.integer), out);
    } else {
        fprintf(out, "%" PRId64, number.integer);
    }
}

static int compare_lines(const void *a, const void *b)
{
    return strverscmp(a, b);
}

void spell_record(char line[LINE_SIZE], const weir_type *type, const void *record)
{
    FILE *out = fmemopen(line, LINE_SIZE, "w");
    for (size_t f = 0; f < type->field_count; f++) {
        fputs(f > 0 ? " " : "", out);
        print_field(out, &type->fields[f], record);
    }
    fclose(out);
}

const char *join_lines(char (*lines)[LINE_SIZE], size_t count, bool sorted)
{
    static char text[MOST_RECORDS * (LINE_SIZE + 2)];
    ck_assert_uint_le(count, MOST_RECORDS);
    if (sorted) {
        qsort(lines, count, LINE_SIZE, compare_lines);
    }
    char *end = stpcpy(text, "");
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), lines[i]);
    }
    return text;
}

const char *output_of(weir_stream *sink, bool sorted)
{
    static char lines[MOST_RECORDS][LINE_SIZE];
    const weir_type *type = collected_type(sink);
    size_t count = 0;
    const char *records = weir_collected(sink, &count);
    ck_assert_uint_le(count, MOST_RECORDS);
    for (size_t i = 0; i < count; i++) {
        spell_record(lines[i], type, records + i * type->size);
    }
    return join_lines(lines, count, sorted);
}

bool error_is(weir_status status, const char *const *words)
{
    while (*words != NULL && strstr(weir_job_error(job), *words) != NULL) {
        words++;
    }
    return weir_job_status(job) == status && *words == NULL;
}
