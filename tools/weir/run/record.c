#include "record.h"

#include <string.h>

#include "../options/values.h"

struct record_field {
    const char *name;
    const char *column;
    enum use use;
    struct record_field *next;
};

static const struct {
    weir_kind kind;
    const char *label;
} uses[] = {
    [USE_TIME] = {WEIR_KIND_TIME, "time"},
    [USE_NAME] = {WEIR_KIND_STR, "text"},
    [USE_NUMBER] = {WEIR_KIND_NUMBER, "number"},
    [USE_VALUE] = {WEIR_KIND_STR, "value"},
};

struct record record_new(weir_job *job)
{
    return (struct record){.job = job, .type = weir_type_new(job, "row")};
}

static const struct record_field *find(const struct record *record, const char *column,
                                       enum use use)
{
    const struct record_field *field = record->fields;
    while (field && (field->use != use || strcmp(field->column, column) != 0)) {
        field = field->next;
    }
    return field;
}

bool record_uses(const struct record *record, const char *column, enum use use)
{
    return find(record, column, use) != NULL;
}

/* weir_key_by would take a name with a comma for two. */
static const char *without_commas(weir_job *job, const char *name)
{
    char *copy = weir_job_strdup(job, name);
    for (char *comma = copy; comma && (comma = strchr(comma, ','));) {
        *comma = ';';
    }
    return copy ? copy : "";
}

const char *record_use(struct record *record, const char *column, enum use use, bool shown)
{
    const struct record_field *known = find(record, column, use);
    if (known) {
        return known->name;
    }
    struct record_field *field = weir_job_alloc(record->job, sizeof *field);
    if (!field) {
        return "";
    }
    const char *name =
        shown ? column : value_printf(record->job, "%s (%s)", column, uses[use].label);
    name = use == USE_NAME ? without_commas(record->job, name) : name;
    *field = (struct record_field){name, column, use, record->fields};
    record->fields = field;
    weir_type_add(record->type, name, uses[use].kind, 0);
    return name;
}

void record_bind(const struct record *record, weir_stream *source)
{
    for (const struct record_field *field = record->fields; field; field = field->next) {
        weir_set_column(source, field->name, field->column);
        if (field->use == USE_VALUE) {
            weir_set_untyped(source, field->name);
        }
    }
}
