#include "runtime/checkpoint/keyed.h"

#include "runtime/exec/task.h"

static bool owns(const struct stage *stage, const char *key)
{
    const struct node *node = stage->node;
    const struct key_layout *layout = node->inputs[0]->key;
    return task_of_key(key_shape(layout), *layout->seed, key, node->parallelism) ==
           stage->task->index;
}

static void save_key(struct archive *archive, const struct key_layout *layout, const char *key)
{
    archive_put(archive, key, key_size(layout));
    if (key_is_spilled(key_shape(layout), key)) {
        memset(archive->bytes + archive->size - key_size(layout), 0, sizeof(uint64_t));
        archive_text(archive, key_spilled_bytes(key_shape(layout), key));
    }
}

static void load_key(struct cursor *cursor, const struct key_layout *layout, char *key)
{
    cursor_read(cursor, key, key_size(layout));
    if (key_is_spilled(key_shape(layout), key)) {
        weir_str bytes = cursor_text(cursor);
        memcpy(key, &bytes.data, sizeof bytes.data);
        cursor->overrun |= bytes.length != key_spilled_bytes(key_shape(layout), key).length ||
                           bytes.length < key_size(layout);
    } else if (layout->has_text) {
        unsigned char length = (unsigned char)key[key_size(layout) - 1];
        cursor->overrun |=
            length >= key_size(layout) && !(length == KEY_MISSING && key_is_lone_text(layout));
    }
}

void save_table(struct stage *stage, struct archive *archive, const struct table *table,
                save_value_fn *save)
{
    bool *removed = table_list_removed(table, &stage->scratch);
    size_t count_at = archive->size;
    size_t count = 0;
    archive_number(archive, 0);
    for (size_t i = 0; i < table->count; i++) {
        if (!removed || !removed[i]) {
            save_key(archive, table->key, table_keys(table, i).first);
            size_t begun = archive_begin_text(archive);
            save(stage, archive, table_value_at(table, i));
            archive_end_text(archive, begun);
            count++;
        }
    }
    store_u64(archive->bytes + count_at, count);
}

void load_table(struct stage *stage, struct cursor *cursor, load_value_fn *load,
                weir_time slice_start)
{
    const struct key_layout *layout = stage->node->inputs[0]->key;
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->overrun; left--) {
        struct arena before = stage->scratch;
        char *key = stage_scratch(stage, key_size(layout));
        load_key(cursor, layout, key);
        struct cursor saved = cursor_over(cursor_text(cursor));
        if (!cursor->overrun && owns(stage, key)) {
            load(stage, &saved, key, slice_start);
            cursor->overrun |= saved.overrun;
        }
        arena_rewind(&stage->scratch, before);
    }
}

void save_slices(struct archive *archive, const struct slices *slices, struct slice *const *closed,
                 size_t closed_count, save_value_fn *save)
{
    archive_number(archive, closed_count + slices->open.count);
    for (size_t i = 0; i < closed_count + slices->open.count; i++) {
        const struct slice *slice =
            i < closed_count ? closed[i] : slices->open.items[i - closed_count].value;
        archive_time(archive, slice->cell.start);
        save_table(slices->stage, archive, &slice->table, save);
    }
}

void load_slices(struct stage *stage, struct cursor *cursor, load_value_fn *load)
{
    for (size_t left = cursor_count(cursor); left > 0; left--) {
        weir_time start = cursor_time(cursor);
        load_table(stage, cursor, load, start);
    }
}

void save_waiting(struct archive *archive, struct waiting *waiting)
{
    heap_sort(&waiting->blocks);
    archive_number(archive, waiting->blocks.count);
    for (size_t b = 0; b < waiting->blocks.count; b++) {
        struct batch batch = waiting_block_at(waiting, b);
        archive_number(archive, batch.count);
        for (size_t i = 0; i < batch.count; i++) {
            archive_time(archive, batch.times[i]);
            archive_stamp(archive, batch.stamps[i]);
            archive_record(archive, waiting->schema, batch_record(&batch, waiting->schema, i));
        }
    }
}

static void load_block(struct stage *stage, struct cursor *cursor, struct waiting *waiting)
{
    size_t size = waiting->schema->type.size;
    size_t count = cursor_count(cursor);
    char *records = stage_scratch(stage, count * size);
    weir_time *times = stage_scratch(stage, count * sizeof *times);
    struct stamp *stamps = stage_scratch(stage, count * sizeof *stamps);
    for (size_t i = 0; i < count; i++) {
        times[i] = cursor_time(cursor);
        stamps[i] = cursor_stamp(cursor);
        memcpy(records + i * size,
               cursor_record(cursor, waiting->schema, &stage->scratch, &stage->memory), size);
    }
    struct batch batch = {records, times, stamps, count, WEIR_TIME_MIN, WEIR_TIME_MAX};
    struct column keys = stage_keys(stage, 0, &batch);
    uint32_t *own = stage_scratch(stage, count * sizeof *own);
    size_t own_count = 0;
    for (size_t i = 0; i < count; i++) {
        own[own_count] = (uint32_t)i;
        own_count += owns(stage, column_at(keys, i));
    }
    waiting_add(waiting, &batch, (struct selection){own, own_count});
}

void load_waiting(struct stage *stage, struct cursor *cursor, struct waiting *waiting)
{
    for (size_t left = cursor_count(cursor); left > 0; left--) {
        struct arena before = stage->scratch;
        load_block(stage, cursor, waiting);
        arena_rewind(&stage->scratch, before);
    }
}
