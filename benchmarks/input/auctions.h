/* Nexmark's online auction, with the proportions and hot spots of its usual generator. A record has
 * the columns that the windowed queries read, and each comes at the time of a recipe's event. */
#ifndef WEIR_BENCH_AUCTIONS_H
#define WEIR_BENCH_AUCTIONS_H

#include <weir/type.h>

#include "dataset.h"

enum action_kind { NEW_PERSON, NEW_AUCTION, BID };

struct action {
    int64_t ts;
    uint64_t person; /* The new one, the seller or the bidder. */
    uint64_t auction;
    int64_t price;
    weir_str text; /* A person's name, or what fills a bid out to 100 bytes. */
    enum action_kind kind;
};

struct action draw_action(const struct recipe *recipe, size_t source, size_t index);

/* An array on the heap, with an action for each of the dataset's events. */
void *draw_actions(const struct dataset *dataset);

/* More than any person's or auction's number. */
uint64_t id_limit(const struct recipe *recipe);

#endif
