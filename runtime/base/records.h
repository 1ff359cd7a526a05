/* Copying records together with the strings that they point to. */
#ifndef RUNTIME_RECORDS_H
#define RUNTIME_RECORDS_H

#include "runtime/base/arena.h"
#include "runtime/base/schema.h"

/* A copy in `arena` that ends in a NUL, or NULL for missing text. */
const char *text_terminate(weir_str text, struct arena *arena, struct memory *memory);

/* Points a string field at a copy of its text, which field_free_text gives back. */
void field_own_text(const weir_field *field, void *record, struct memory *memory);
void field_free_text(const weir_field *field, const void *record, struct memory *memory);

/* The room that records_move_text needs for the selected records. */
size_t records_text_size(const struct schema *schema, const void *records,
                         struct selection selection);

/* Copies the records' strings to `room` and points the records at the copies. */
void records_move_text(const struct schema *schema, void *records, size_t count, char *room);

/* A copy of a record and its strings in one piece, after `header` zeroed bytes of the caller's.
 * The header's size is a multiple of WEIR_MAX_ALIGNMENT. */
void *record_keep(struct memory *memory, const struct schema *schema, const void *record,
                  size_t header);
void record_forget(struct memory *memory, const struct schema *schema, void *kept, size_t header);

/* A growing array of copies. Their strings live in an arena of the caller's. */
struct record_list {
    char *records;
    size_t count, capacity;
};

bool record_list_add_slowly(struct record_list *list, const struct schema *schema,
                            const void *records, size_t count, struct arena *text,
                            struct memory *memory);

/* Returns false, having failed the job, when out of memory. */
static inline bool record_list_add(struct record_list *list, const struct schema *schema,
                                   const void *records, size_t count, struct arena *text,
                                   struct memory *memory)
{
    if (list->capacity - list->count < count || schema->pointer_count > 0) {
        return record_list_add_slowly(list, schema, records, count, text, memory);
    }
    size_t size = schema->type.size;
    char *end = list->records + list->count * size;
    list->count += count;
    copy_small(end, records, count * size);
    return true;
}

#endif
