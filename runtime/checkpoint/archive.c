#include "runtime/checkpoint/archive.h"

bool archive_try_put(struct archive *archive, const void *bytes, size_t size)
{
    char *grown = memory_try_grow(archive->memory, archive->bytes, 1, &archive->capacity,
                                  archive->size + size);
    if (!grown) {
        return false;
    }
    archive->bytes = grown;
    if (size > 0) {
        memcpy(grown + archive->size, bytes, size);
        archive->size += size;
    }
    return true;
}

void archive_stamp(struct archive *archive, struct stamp stamp)
{
    archive_time(archive, stamp.watermark);
    archive_number(archive, stamp.origin);
}

void archive_text(struct archive *archive, weir_str text)
{
    archive_number(archive, text.data ? text.length + 1 : 0);
    if (text.data) {
        archive_put(archive, text.data, text.length);
    }
}

size_t archive_begin_text(struct archive *archive)
{
    archive_number(archive, 0);
    return archive->size;
}

void archive_end_text(struct archive *archive, size_t begun)
{
    store_u64(archive->bytes + begun - sizeof(uint64_t), archive->size - begun + 1);
}

void archive_record(struct archive *archive, const struct schema *schema, const void *record)
{
    size_t start = archive->size;
    archive_put(archive, record, schema->type.size);
    for (size_t p = 0; p < schema->pointer_count; p++) {
        const weir_field *field = &schema->pointers[p];
        memset(archive->bytes + start + field->offset, 0, field->size);
        archive_text(archive, weir_field_text(field, record));
    }
}

static const char *take(struct cursor *cursor, size_t size)
{
    if (size > cursor->left) {
        *cursor = (struct cursor){.overrun = true};
        return NULL;
    }
    const char *bytes = cursor->next;
    cursor->next = bytes ? bytes + size : NULL;
    cursor->left -= size;
    return bytes;
}

void cursor_read(struct cursor *cursor, void *to, size_t size)
{
    const char *bytes = take(cursor, size);
    if (bytes) {
        copy_small(to, bytes, size);
    } else {
        memset(to, 0, size);
    }
}

uint64_t cursor_number(struct cursor *cursor)
{
    uint64_t number;
    cursor_read(cursor, &number, sizeof number);
    return number;
}

struct stamp cursor_stamp(struct cursor *cursor)
{
    weir_time watermark = cursor_time(cursor);
    return (struct stamp){watermark, cursor_number(cursor)};
}

weir_str cursor_text(struct cursor *cursor)
{
    uint64_t length = cursor_number(cursor);
    const char *bytes = length > 0 ? take(cursor, length - 1) : NULL;
    return (weir_str){bytes, bytes ? length - 1 : 0};
}

size_t cursor_count(struct cursor *cursor)
{
    uint64_t count = cursor_number(cursor);
    if (count > cursor->left) {
        take(cursor, count);
        return 0;
    }
    return count;
}

void *cursor_record(struct cursor *cursor, const struct schema *schema, struct arena *arena,
                    struct memory *memory)
{
    char *record = arena_get(arena, memory, schema->type.size);
    cursor_read(cursor, record, schema->type.size);
    for (size_t p = 0; p < schema->pointer_count; p++) {
        weir_str text = cursor_text(cursor);
        text.data = text_terminate(text, arena, memory);
        /* A C string takes just the pointer, which comes first. */
        memcpy(record + schema->pointers[p].offset, &text, schema->pointers[p].size);
    }
    return record;
}
