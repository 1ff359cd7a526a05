/* The record that every random job reads, and the user code that both Weir and the model run. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include <weir/weir.h>

typedef struct {
    int64_t time;
    int64_t id;

    /* For keys. */
    int64_t account;
    weir_str name;
    const char *label;
    char code[6];
    uint8_t address[5];
    uint16_t port;

    /* For aggregates. */
    int8_t tiny;
    int32_t medium;
    int64_t whole;
    uint64_t natural;
    float single;
    double real;
    double weight;
    weir_number number;
} event;

#define MAX_NAME 160

/* Its time counts nanoseconds. A job uses a copy with its own unit. */
extern const weir_type event_type;

/* A field's value. Text comes as a hash. */
weir_number value_of(const weir_field *field, const void *record);
double real_of(weir_number number);

/* Takes the first field off a list of names such as weir_key_by is given. */
const weir_field *next_field(const weir_type *type, const char **names);

/* A hash of the fields in such a list. */
uint64_t hash_fields(const weir_type *type, const char *names, const void *record);

/* A hash of every field. */
uint64_t hash_event(const event *record);

/* What the map, filter and flat-map do with one record. */
event mapped(const event *record);
bool is_kept(const event *record);
size_t copies_of(const event *record);

/* The side that a record takes when a stream is joined to itself. */
bool is_right_hand(const event *record);

/* Hashes of a series of records: one that ignores their order, and one that depends on it. */
uint64_t add_to_bag(uint64_t bag, const event *record);
uint64_t add_to_chain(uint64_t chain, const event *record);

#endif
