#include "operators/formats/read/reader.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include <weir/checkpoint.h>

#include "operators/formats/decode/sniff.h"
#include "operators/formats/read/resume.h"

/* Each connection to a listener may bring a new header, and all are kept. */
#define MOST_LAYOUT_BYTES ((size_t)64 << 20)

static const char *const setters[WEIR_SETTING_COUNT] = {
    [WEIR_SETTING_FORMAT] = "weir_set_format",
    [WEIR_SETTING_DELIMITER] = "weir_set_delimiter",
    [WEIR_SETTING_COLUMNS] = "weir_set_headerless",
    [WEIR_SETTING_ENCODING] = "weir_set_encoding",
    [WEIR_SETTING_DECIMAL_MARK] = "weir_set_decimal_mark",
    [WEIR_SETTING_TIME_UNIT] = "weir_set_time_unit",
    [WEIR_SETTING_TIME_FORMAT] = "weir_set_time_format",
};

static void free_layout(void *layout)
{
    layout_free(layout);
}

static void reader_free(struct endpoint *endpoint)
{
    struct text_reader *reader = (struct text_reader *)endpoint;
    for (size_t i = 0; i < reader->input_count; i++) {
        input_free(reader->inputs[i]);
    }
    free(reader->inputs);
    tdestroy(reader->layout_tree, free_layout);
    bytes_free(&reader->layouts);
    for (size_t i = 0; i < reader->names.length / sizeof(char *); i++) {
        free(((char **)reader->names.data)[i]);
    }
    bytes_free(&reader->names);
    bytes_free(&reader->json_sample);
    if (reader->listener >= 0) {
        close(reader->listener);
    }
    pthread_mutex_destroy(&reader->lock);
}

struct text_reader *reader_new(weir_job *job, const weir_type *type,
                               void (*start)(struct endpoint *))
{
    struct endpoint model = {
        .role = ENDPOINT_SOURCE, .job = job, .start = start, .free = reader_free};
    struct text_reader *reader = endpoint_new(&model, sizeof *reader, type);
    if (!reader) {
        return NULL;
    }
    reader->listener = -1;
    reader->total_bytes = UINT64_MAX;
    pthread_mutex_init(&reader->lock, NULL);

    struct target_schema *schema = &reader->schema;
    const weir_type *own = &reader->endpoint.type;
    memcpy(schema->settings, setters, sizeof setters);
    schema->record_size = own->size;
    schema->row_offset = reader->endpoint.row_offset;
    schema->place_offset = reader->endpoint.place_offset;
    schema->has_place = schema->place_offset != SIZE_MAX;
    schema->target_count = own->field_count;
    schema->targets = weir_job_alloc(job, (own->field_count + 1) * sizeof *schema->targets);
    reader->found = weir_job_alloc(job, (own->field_count + 1) * sizeof *reader->found);
    if (!schema->targets || !reader->found) {
        return NULL;
    }
    size_t covered = schema->row_offset == NO_ROW ? 0 : sizeof(weir_row);
    covered += schema->has_place ? sizeof(weir_place) : 0;
    for (size_t i = 0; i < own->field_count; i++) {
        schema->targets[i].field = own->fields[i];
        schema->targets[i].column = str_of(own->fields[i].name);
        covered += own->fields[i].size;
    }
    schema->has_gaps = covered != own->size;
    return reader;
}

weir_stream *reader_connect(struct text_reader *reader, const weir_type *type, size_t splits,
                            weir_read_fn *read)
{
    weir_job *job = reader->endpoint.job;
    reader->inputs = calloc(splits, sizeof *reader->inputs);
    if (!reader->inputs) {
        job_out_of_memory(job);
        return NULL;
    }
    reader->input_count = splits;
    reader->endpoint.files_left = reader->live ? 0 : splits;
    reader->endpoint.stream = weir_from_callback(
        job, type, reader->live ? WEIR_LIVE : WEIR_REPLAYED, splits, read, reader);
    if (reader->live) {
        weir_set_self_draining(reader->endpoint.stream);
        weir_set_resumable(reader->endpoint.stream);
    }
    weir_on_save(reader->endpoint.stream, reader_save);
    return reader->endpoint.stream;
}

void reader_fix_schema(struct text_reader *reader)
{
    const struct endpoint *endpoint = &reader->endpoint;
    reader->schema.source = endpoint->stream;
    reader->schema.delimiter = endpoint->delimiter;
    for (size_t i = 0; i < reader->schema.target_count; i++) {
        struct target *target = &reader->schema.targets[i];
        target->untyped = endpoint->untyped[i];
        target->time_unit = endpoint->has_time_unit ? endpoint->time_unit : target->field.unit;
    }
}

void reader_prepare(struct text_reader *reader)
{
    reader_fix_schema(reader);
    reader_resume(reader);
}

static int compare_layouts(const void *first, const void *second)
{
    const struct layout *a = first;
    const struct layout *b = second;
    const size_t traits[][2] = {
        {a->is_json, b->is_json},
        {(size_t)a->dialect.delimiter, (size_t)b->dialect.delimiter},
        {(size_t)a->dialect.newline, (size_t)b->dialect.newline},
        {a->width, b->width},
        {a->header.length, b->header.length},
    };
    for (size_t i = 0; i < sizeof traits / sizeof traits[0]; i++) {
        if (traits[i][0] != traits[i][1]) {
            return compare_sizes(traits[i][0], traits[i][1]);
        }
    }
    return a->header.length > 0 ? memcmp(a->header.data, b->header.data, a->header.length) : 0;
}

/* An earlier layout that is the same, or else this one if there is room for it, or else NULL. */
static const struct layout *find_or_keep(struct text_reader *reader, struct layout *layout)
{
    const struct layout *const *earlier = tfind(layout, &reader->layout_tree, compare_layouts);
    if (earlier || reader->layout_bytes >= MOST_LAYOUT_BYTES) {
        return earlier ? *earlier : NULL;
    }
    if (!bytes_room(&reader->layouts, sizeof layout) ||
        !tsearch(layout, &reader->layout_tree, compare_layouts)) {
        job_out_of_memory(reader->endpoint.job);
        return NULL;
    }
    layout->id = reader->layouts.length / sizeof layout;
    bytes_add(&reader->layouts, &layout, sizeof layout);
    reader->layout_bytes += 1024 + 2 * layout->header.length + layout->width * sizeof(weir_str);
    return layout;
}

static void keep_json_sample(struct text_reader *reader, weir_str head, char newline)
{
    if (reader->json_sample.length == 0) {
        bytes_add(&reader->json_sample, head.data,
                  head.length < SNIFF_BYTES ? head.length : SNIFF_BYTES);
        reader->json_newline = newline;
    }
}

bool reader_adopt_layout(struct text_reader *reader, struct layout *layout, weir_str head,
                         struct decoder *decoder, struct problem *problem)
{
    pthread_mutex_lock(&reader->lock);
    if (layout->is_json) {
        keep_json_sample(reader, head, layout->dialect.newline);
    }
    decoder->layout = find_or_keep(reader, layout);
    pthread_mutex_unlock(&reader->lock);

    for (size_t i = 0; !layout->is_json && i < reader->schema.target_count; i++) {
        atomic_store(&reader->found[i], true);
    }
    if (decoder->layout != layout) {
        layout_free(layout);
    }
    return decoder->layout || problem_set(problem, "there is no room for yet another header");
}

const struct layout *reader_layout(struct text_reader *reader, uint64_t id)
{
    pthread_mutex_lock(&reader->lock);
    bool known = id < reader->layouts.length / sizeof(struct layout *);
    const struct layout *layout = known ? ((struct layout **)reader->layouts.data)[id] : NULL;
    pthread_mutex_unlock(&reader->lock);
    return layout;
}

bool reader_number_input(struct text_reader *reader, const char *name, uint64_t *number)
{
    if (!reader->schema.has_place) {
        return true;
    }
    pthread_mutex_lock(&reader->lock);
    *number = reader->names.length / sizeof(char *);
    char **room = (char **)bytes_room(&reader->names, sizeof *room);
    bool kept = room && (*room = strdup(name));
    reader->names.length += kept ? sizeof *room : 0;
    pthread_mutex_unlock(&reader->lock);
    return kept;
}

const char *weir_place_name(const weir_stream *source, uint64_t input)
{
    struct text_reader *reader = (struct text_reader *)endpoint_find(source, ENDPOINT_SOURCE);
    if (!reader) {
        return NULL;
    }
    pthread_mutex_lock(&reader->lock);
    bool known = input < reader->names.length / sizeof(char *);
    const char *name = known ? ((char **)reader->names.data)[input] : NULL;
    pthread_mutex_unlock(&reader->lock);
    return name;
}

void reader_note_members(struct text_reader *reader, const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->found.length && decoded->count > 0; i++) {
        atomic_store(&reader->has_json_rows, true);
        if (decoded->found.data[i]) {
            atomic_store(&reader->found[i], true);
        }
    }
}

bool reader_check_members(struct text_reader *reader, struct problem *problem)
{
    for (size_t i = 0; atomic_load(&reader->has_json_rows) && i < reader->schema.target_count;
         i++) {
        if (!atomic_load(&reader->found[i])) {
            weir_str member = reader->schema.targets[i].column;
            problem_set(problem, "no row has a member \"%s\"", excerpt_of(member).text);
            json_suggest_member(bytes_str(&reader->json_sample), reader->json_newline, member,
                                problem);
            return false;
        }
    }
    return true;
}
