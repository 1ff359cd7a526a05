#include "operators/join/matches.h"

/* For each entry of a member's table. */
struct member_entry {
    struct link links[SIDES];
    uint32_t handle;
};

void matches_init(struct matches *matches, struct stage *stage)
{
    *matches = (struct matches){.stage = stage};
    table_init(&matches->keys, &stage->memory, stage->node->inputs[LEFT]->key,
               sizeof(struct links));
}

static void add_entry(struct matches *matches, struct links *links, struct member_entry *entry,
                      const struct chains *chains)
{
    entry->handle = table_handle_of(&matches->keys, (char *)links);
    for (enum side side = LEFT; side < SIDES; side++) {
        struct link *link = &entry->links[side];
        *link = (struct link){chains->of[side], links->of[side], NULL};
        if (link->chain) {
            links->of[side] = link;
        }
        if (link->chain && link->next) {
            link->next->previous = link;
        }
    }
    if (links->of[LEFT] && links->of[RIGHT] && !links->listed) {
        links->listed = true;
        APPEND(&matches->stage->memory, matches->listed) = entry->handle;
    }
}

void matches_add(struct matches *matches, struct member *member)
{
    struct stage *stage = matches->stage;
    const struct table *table = &member->slice->table;
    member->entries =
        arena_get(&member->slice->arena, &stage->memory, table->count * sizeof *member->entries);
    struct arena before = stage->scratch;
    char **values = stage_scratch(stage, stage->batch_size * sizeof *values);
    for (size_t first = 0; first < table->count; first += stage->batch_size) {
        size_t count = min_size(stage->batch_size, table->count - first);
        table_upsert(&matches->keys, table_keys(table, first), count, values);
        for (size_t i = 0; i < count; i++) {
            add_entry(matches, (struct links *)values[i], &member->entries[first + i],
                      (const struct chains *)table_value_at(table, first + i));
        }
    }
    arena_rewind(&stage->scratch, before);
}

static void unlink_from(struct link **first, const struct link *link)
{
    *(link->previous ? &link->previous->next : first) = link->next;
    if (link->next) {
        link->next->previous = link->previous;
    }
}

void matches_remove(struct matches *matches, const struct member *member)
{
    for (size_t i = 0; i < member->slice->table.count; i++) {
        const struct member_entry *entry = &member->entries[i];
        struct links *links = (struct links *)table_value_of(&matches->keys, entry->handle);
        for (enum side side = LEFT; side < SIDES; side++) {
            if (entry->links[side].chain) {
                unlink_from(&links->of[side], &entry->links[side]);
            }
        }
        if (!links->of[LEFT] && !links->of[RIGHT]) {
            table_remove(&matches->keys, (char *)links);
        }
    }
}

/* A removed entry is zero, so it goes too. */
void matches_prune(struct matches *matches)
{
    size_t kept = 0;
    for (size_t i = 0; i < matches->listed.count; i++) {
        struct links *links = matches_at(matches, i);
        links->listed = links->of[LEFT] && links->of[RIGHT];
        matches->listed.items[kept] = matches->listed.items[i];
        kept += links->listed;
    }
    matches->listed.count = kept;
}
