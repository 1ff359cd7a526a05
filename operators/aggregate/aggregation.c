#include "operators/aggregate/aggregation.h"

#include "runtime/job.h"

/* ---- Building ---- */

void aggregation_init(struct aggregation *aggregation, struct node *node)
{
    *aggregation = (struct aggregation){.node = node, .block_size = sizeof(int64_t)};
}

struct aggregate *aggregation_declare(struct aggregation *aggregation, const char *name)
{
    struct node *node = aggregation->node;
    struct aggregate **link = &aggregation->aggregates;
    for (; *link; link = &(*link)->next) {
        if (name && strcmp((*link)->declared.name, name) == 0) {
            node_refuse(node, "two aggregates are called \"%s\"", name);
            return NULL;
        }
    }
    if (aggregation->aggregate_count++ == MAX_AGGREGATES) {
        node_refuse(node, "a window has at most %d aggregates", MAX_AGGREGATES);
        return NULL;
    }
    const char *copy = weir_job_strdup(node->job, name);
    *link = copy ? weir_job_alloc(node->job, sizeof **link) : NULL;
    if (*link) {
        (*link)->declared.name = copy;
    }
    return *link;
}

void aggregate_yields(struct aggregate *aggregate, finish_fn *finish, weir_kind kind, size_t size)
{
    aggregate->finish = finish;
    aggregate->declared.kind = kind;
    aggregate->declared.size = size;
    aggregate->written = aggregate->declared;
}

struct operand operand_of(const weir_field *field, enum operand_form form)
{
    bool is_number = form == AS_VALUE && field->kind == WEIR_KIND_NUMBER;
    if (form == AS_VALUE && field->kind == WEIR_KIND_REAL) {
        form = AS_REAL;
    }
    return (struct operand){field, form, is_number ? sizeof(weir_number) : sizeof(int64_t)};
}

static size_t intern_operand(struct aggregation *aggregation, struct operand wanted)
{
    size_t count = aggregation->operands.count;
    for (size_t i = 0; i < count; i++) {
        const struct operand *operand = &aggregation->operands.items[i];
        if (operand->field == wanted.field && operand->form == wanted.form) {
            return i;
        }
    }
    struct operand *items =
        memory_try_grow(&aggregation->node->job->memory, aggregation->operands.items, sizeof *items,
                        &aggregation->operands.capacity, count + 1);
    if (items) {
        items[aggregation->operands.count++] = wanted;
        aggregation->operands.items = items;
    }
    return count;
}

static bool can_share(const struct accumulator *a, const struct accumulator *b)
{
    return a->class == b->class && a->operands[0] == b->operands[0] &&
           a->operands[1] == b->operands[1] && a->field == b->field && !a->add;
}

void aggregation_accumulate(struct aggregation *aggregation, struct aggregate *aggregate,
                            struct accumulator wanted, const struct operand *operands,
                            size_t operand_count)
{
    for (size_t i = 0; i < operand_count; i++) {
        wanted.operands[i] = intern_operand(aggregation, operands[i]);
    }
    aggregation->needs_records |= operand_count == 0;
    aggregation->owns_memory |= wanted.class->ownership != NULL;

    struct accumulator **link = &aggregation->accumulators;
    while (*link && !can_share(*link, &wanted)) {
        link = &(*link)->next;
    }
    if (!*link) {
        wanted.size += wanted.class->size;
        wanted.offset = aggregation->block_size;
        aggregation->block_size += round_up(wanted.size, 8);
        *link = weir_job_alloc(aggregation->node->job, sizeof **link);
        if (!*link) {
            return;
        }
        **link = wanted;
    }
    aggregate->offset = (*link)->offset;
}

/* ---- Operands ---- */

static bool is_read_in_place(const struct operand *operand)
{
    const weir_field *field = operand->field;
    return field->size == operand->size &&
           (operand->form == AS_VALUE ||
            (operand->form == AS_REAL && field->kind == WEIR_KIND_REAL));
}

static void convert_to_real(const weir_field *field, struct column records, size_t count,
                            double *restrict reals)
{
    struct column values = {records.first + field->offset, records.stride};
    if (field->kind == WEIR_KIND_REAL) {
        for (size_t i = 0; i < count; i++) {
            reals[i] = load_float(column_at(values, i));
        }
    } else if (field->kind == WEIR_KIND_INT && field->size == 8) {
        for (size_t i = 0; i < count; i++) {
            reals[i] = (double)load_i64(column_at(values, i));
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            reals[i] = number_as_real(weir_field_number(field, column_at(records, i)));
        }
    }
}

static void widen_integers(const weir_field *field, struct column records, size_t count,
                           int64_t *restrict integers)
{
    if (field->size != 4) {
        for (size_t i = 0; i < count; i++) {
            integers[i] = weir_field_number(field, column_at(records, i)).integer;
        }
        return;
    }
    int64_t sign = field->kind == WEIR_KIND_UINT ? 0 : INT64_C(1) << 31;
    for (size_t i = 0; i < count; i++) {
        integers[i] = (load_u32(column_at(records, i) + field->offset) ^ sign) - sign;
    }
}

static struct column read_operand(const struct operand *operand, struct stage *stage,
                                  const struct batch *batch)
{
    const struct schema *schema = node_input_schema(stage->node, 0);
    if (is_read_in_place(operand)) {
        return field_column(operand->field, schema, batch->records);
    }
    struct column records = array_column(batch->records, schema->type.size);
    void *values = stage_scratch(stage, batch->count * operand->size);
    if (operand->form == AS_REAL) {
        convert_to_real(operand->field, records, batch->count, values);
    } else if (operand->form == AS_VALUE) {
        widen_integers(operand->field, records, batch->count, values);
    } else {
        for (size_t i = 0; i < batch->count; i++) {
            ((uint64_t *)values)[i] = field_hash(operand->field, column_at(records, i));
        }
    }
    return array_column(values, operand->size);
}

/* ---- Running ---- */

struct feed aggregation_feed(const struct aggregation *aggregation, struct stage *stage,
                             const struct batch *batch)
{
    size_t count = aggregation->operands.count;
    struct column *operands = stage_scratch(stage, count * sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        operands[i] = read_operand(&aggregation->operands.items[i], stage, batch);
    }
    return (struct feed){*batch, stage_keys(stage, 0, batch), operands};
}

void aggregation_add(const struct aggregation *aggregation, struct stage *stage,
                     char *const *blocks, const struct feed *feed, size_t first, size_t count)
{
    struct column operands[2 * MAX_AGGREGATES];
    struct feed part = {.batch = feed->batch, .operands = operands};
    for (size_t i = 0; i < aggregation->operands.count; i++) {
        operands[i] =
            (struct column){column_at(feed->operands[i], first), feed->operands[i].stride};
    }
    if (aggregation->needs_records) {
        part.batch = batch_slice(&feed->batch, node_input_schema(stage->node, 0), first, count);
    }
    part.batch.count = count;

    if (!aggregation->accumulators || !aggregation->accumulators->counts) {
        for (size_t i = 0; i < count; i++) {
            block_count_one(blocks[i]);
        }
    }
    for (const struct accumulator *at = aggregation->accumulators; at; at = at->next) {
        at->class->add(at, stage, blocks, &part);
    }
}

void aggregation_merge(const struct aggregation *aggregation, struct stage *stage,
                       char *const *into, const char *const *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        store_i64(into[i], block_count(into[i]) + block_count(from[i]));
    }
    for (const struct accumulator *at = aggregation->accumulators; at; at = at->next) {
        at->class->merge(at, stage, into, from, count);
    }
}

void aggregation_save(const struct aggregation *aggregation, struct stage *stage, const char *block,
                      struct archive *archive)
{
    archive_put(archive, block, sizeof(int64_t));
    for (const struct accumulator *at = aggregation->accumulators; at; at = at->next) {
        if (at->class->ownership) {
            at->class->ownership->save(at, stage, block + at->offset, archive);
        } else {
            archive_put(archive, block + at->offset, at->size);
        }
    }
}

void aggregation_load(const struct aggregation *aggregation, struct stage *stage, char *empty_block,
                      struct cursor *cursor)
{
    cursor_read(cursor, empty_block, sizeof(int64_t));
    for (const struct accumulator *at = aggregation->accumulators; at; at = at->next) {
        if (at->class->ownership) {
            at->class->ownership->load(at, stage, empty_block + at->offset, cursor);
        } else {
            cursor_read(cursor, empty_block + at->offset, at->size);
        }
    }
}

void aggregation_clear(const struct aggregation *aggregation, struct stage *stage, char *block)
{
    for (const struct accumulator *at = aggregation->accumulators; at; at = at->next) {
        if (at->class->ownership) {
            at->class->ownership->release(at, stage, block + at->offset);
        }
    }
    memset(block, 0, aggregation->block_size);
}

void aggregation_release_table(const struct aggregation *aggregation, struct stage *stage,
                               struct table *table)
{
    for (size_t i = 0; aggregation->owns_memory && i < table->count; i++) {
        aggregation_clear(aggregation, stage, table_value_at(table, i));
    }
}

void aggregation_merge_entries(const struct aggregation *aggregation, struct stage *stage,
                               struct table *table, size_t offset, struct column entries,
                               size_t count)
{
    struct arena before = stage->scratch;
    char **into = stage_scratch(stage, count * sizeof *into);
    const char **from = stage_scratch(stage, count * sizeof *from);
    table_upsert(table, entries, count, into);
    for (size_t i = 0; i < count; i++) {
        into[i] += offset;
        from[i] = column_at(entries, i) + key_size(table->key);
    }
    aggregation_merge(aggregation, stage, into, from, count);
    arena_rewind(&stage->scratch, before);
}
