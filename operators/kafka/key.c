#include "operators/kafka/key.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <weir/job.h>

#define INTEGER_TEXT_SIZE sizeof "-9223372036854775808"

static const weir_field *find_field(const weir_type *type, char *name)
{
    name += strspn(name, " ");
    for (char *end = name + strlen(name); end > name && end[-1] == ' ';) {
        *--end = '\0';
    }
    return weir_type_field(type, name);
}

bool key_init(struct key *key, weir_job *job, const weir_type *type, const char *names)
{
    char *rest = names ? weir_job_strdup(job, names) : NULL;
    for (char *name; weir_job_status(job) == WEIR_OK && (name = strsep(&rest, ","));) {
        const weir_field *field = find_field(type, name);
        if (!field) {
            weir_job_fail(job, WEIR_INVALID, "the messages' key \"%s\" is no field of theirs",
                          name);
        } else if (field->kind == WEIR_KIND_REAL || field->kind == WEIR_KIND_NUMBER) {
            weir_job_fail(job, WEIR_INVALID, "\"%s\" may be a real, so it cannot be a key", name);
        } else if (key->count == MOST_KEY_FIELDS) {
            weir_job_fail(job, WEIR_INVALID, "a key has at most %d fields", MOST_KEY_FIELDS);
        } else {
            key->fields[key->count++] = *field;
        }
    }
    return weir_job_status(job) == WEIR_OK;
}

static bool is_text(const weir_field *field)
{
    return field->kind == WEIR_KIND_STR || field->kind == WEIR_KIND_CSTRING ||
           field->kind == WEIR_KIND_CHARS || field->kind == WEIR_KIND_BYTES;
}

static weir_str text_of(const weir_field *field, const void *record)
{
    weir_str text = weir_field_text(field, record);
    return text.data ? text : (weir_str){"", 0};
}

static char *put_field(char *to, const weir_field *field, const char *record)
{
    if (is_text(field)) {
        weir_str text = text_of(field, record);
        return mempcpy(to, text.data, text.length);
    }
    weir_number number = weir_field_number(field, record);
    if (number.form == WEIR_INTEGER) {
        return to + snprintf(to, INTEGER_TEXT_SIZE, "%" PRId64, number.integer);
    }
    uint64_t large = *(const uint64_t *)(record + field->offset);
    return to + snprintf(to, INTEGER_TEXT_SIZE, "%" PRIu64, large);
}

weir_str key_text(const struct key *key, weir_context *context, const void *record)
{
    if (key->count == 1 && is_text(key->fields)) {
        return text_of(key->fields, record);
    }
    size_t most = 0;
    for (const weir_field *field = key->fields; field < key->fields + key->count; field++) {
        most += is_text(field) ? text_of(field, record).length + 1 : INTEGER_TEXT_SIZE;
    }
    char *start = weir_scratch(context, most);
    if (!start) {
        return (weir_str){0};
    }
    char *to = start;
    for (size_t i = 0; i < key->count; i++) {
        to = put_field(to, &key->fields[i], record);
        *to++ = ',';
    }
    return (weir_str){start, (size_t)(to - start) - 1};
}
