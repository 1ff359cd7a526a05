#include "event.h"

#include <string.h>

#include "dice.h"

static const weir_field event_fields[] = {
    WEIR_TIME(event, time, WEIR_NANOSECONDS),
    WEIR_FIELD(event, id),
    WEIR_FIELD(event, account),
    WEIR_FIELD(event, name),
    WEIR_FIELD(event, label),
    WEIR_FIELD(event, code),
    WEIR_FIELD(event, address),
    WEIR_FIELD(event, port),
    WEIR_FIELD(event, tiny),
    WEIR_FIELD(event, medium),
    WEIR_FIELD(event, whole),
    WEIR_FIELD(event, natural),
    WEIR_FIELD(event, single),
    WEIR_FIELD(event, real),
    WEIR_FIELD(event, weight),
    WEIR_FIELD(event, number),
};

const weir_type event_type = {"event", sizeof(event), event_fields, LENGTH(event_fields)};

weir_number value_of(const weir_field *field, const void *record)
{
    if (field->kind < WEIR_KIND_STR || field->kind > WEIR_KIND_BYTES) {
        return weir_field_number(field, record);
    }
    weir_str text = weir_field_text(field, record);
    if (text.data == NULL) {
        return (weir_number){.form = WEIR_MISSING};
    }
    uint64_t hash = text.length;
    for (size_t i = 0; i < text.length; i++) {
        hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001b3);
    }
    return (weir_number){.integer = (int64_t)scramble(hash), .form = WEIR_INTEGER};
}

double real_of(weir_number number)
{
    return number.form == WEIR_INTEGER ? (double)number.integer : number.real;
}

static uint64_t hash_field(uint64_t hash, const weir_field *field, const void *record)
{
    weir_number value = value_of(field, record);
    return scramble(scramble(hash + value.form) ^
                    (value.form == WEIR_MISSING ? 0 : (uint64_t)value.integer));
}

const weir_field *next_field(const weir_type *type, const char **names)
{
    char name[16] = {0};
    size_t length = strcspn(*names, ",");
    memcpy(name, *names, length);
    *names += length + ((*names)[length] == ',');
    return weir_type_field(type, name);
}

uint64_t hash_fields(const weir_type *type, const char *names, const void *record)
{
    uint64_t hash = 0;
    while (*names != '\0') {
        hash = hash_field(hash, next_field(type, &names), record);
    }
    return hash;
}

uint64_t hash_event(const event *record)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < event_type.field_count; i++) {
        hash = hash_field(hash, &event_fields[i], record);
    }
    return hash;
}

event mapped(const event *record)
{
    event result = *record;
    result.time = 0; /* The stream's time must not come from the field any more. */
    result.account /= 2;
    result.whole = record->whole / 2 + 1;
    if (result.name.length > 1) {
        result.name.data++;
        result.name.length--;
    }
    return result;
}

bool is_kept(const event *record)
{
    return scramble((uint64_t)record->id) % 4 != 0;
}

size_t copies_of(const event *record)
{
    return scramble((uint64_t)record->id) / 4 % 3;
}

bool is_right_hand(const event *record)
{
    return scramble((uint64_t)record->id) / 12 % 2 != 0;
}

uint64_t add_to_bag(uint64_t bag, const event *record)
{
    return bag + hash_event(record);
}

uint64_t add_to_chain(uint64_t chain, const event *record)
{
    return scramble(chain) ^ hash_event(record);
}
