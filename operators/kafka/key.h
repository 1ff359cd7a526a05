/* A record's key as a message has it: the text of its fields, with commas between. */
#ifndef WEIR_KAFKA_KEY_H
#define WEIR_KAFKA_KEY_H

#include <weir/context.h>

#define MOST_KEY_FIELDS 16

struct key {
    weir_field fields[MOST_KEY_FIELDS];
    size_t count;
};

/* Finds the fields that `names` lists, as weir_key_by does. NULL is no key. */
bool key_init(struct key *key, weir_job *job, const weir_type *type, const char *names);

/* It lies in the record or in scratch room. A missing field is empty, so the key is never missing
 * unless the job has failed. */
weir_str key_text(const struct key *key, weir_context *context, const void *record);

#endif
