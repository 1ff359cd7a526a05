/* Writing state as bytes, and reading it back. Numbers are 64-bit and little-endian, and nothing is
 * aligned. docs/checkpoints.md has the layout. */
#ifndef RUNTIME_ARCHIVE_H
#define RUNTIME_ARCHIVE_H

#include "runtime/base/records.h"
#include "runtime/base/stamp.h"

struct archive {
    char *bytes;
    size_t size, capacity;
    struct memory *memory;
};

/* Returns false, having failed the job, when out of memory. */
bool archive_try_put(struct archive *archive, const void *bytes, size_t size);

static inline void archive_put(struct archive *archive, const void *bytes, size_t size)
{
    if (archive->capacity - archive->size > size) {
        copy_small(archive->bytes + archive->size, bytes, size);
        archive->size += size;
    } else if (!archive_try_put(archive, bytes, size)) {
        memory_escape(archive->memory);
    }
}

static inline void archive_number(struct archive *archive, uint64_t number)
{
    archive_put(archive, &number, sizeof number);
}

static inline void archive_time(struct archive *archive, weir_time time)
{
    archive_put(archive, &time, sizeof time);
}

void archive_stamp(struct archive *archive, struct stamp stamp);

/* Its length plus one and then its bytes, or 0 if it is missing. */
void archive_text(struct archive *archive, weir_str text);

/* What is written between these two reads back as one text. */
size_t archive_begin_text(struct archive *archive);
void archive_end_text(struct archive *archive, size_t begun);

/* Its bytes, and then the text of each string field. */
void archive_record(struct archive *archive, const struct schema *schema, const void *record);

/* Reading past the end gives zeros and sets `overrun`, so that one check at the end will do. */
struct cursor {
    const char *next;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(weir_str text)
{
    return (struct cursor){text.data, text.length, false};
}

void cursor_read(struct cursor *cursor, void *to, size_t size);
uint64_t cursor_number(struct cursor *cursor);
struct stamp cursor_stamp(struct cursor *cursor);
weir_str cursor_text(struct cursor *cursor);

static inline weir_time cursor_time(struct cursor *cursor)
{
    return (weir_time)cursor_number(cursor);
}

/* The number of items that follow, each of a byte or more. */
size_t cursor_count(struct cursor *cursor);

/* The record and its strings are in `arena`. */
void *cursor_record(struct cursor *cursor, const struct schema *schema, struct arena *arena,
                    struct memory *memory);

#endif
