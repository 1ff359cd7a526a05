#include "auctions.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "memory.h"

/* Of every fifty actions, the first is a person, the next three are auctions, and the rest bids. */
#define CYCLE 50
#define AUCTIONS_PER_CYCLE 3

#define ACTIVE_PEOPLE 1000
#define OPEN_AUCTIONS 100
#define LEAD 10 /* An action may name one of the next few, which are yet to come. */

/* Of each hundred people or auctions one is hot, until the next hundred begins. */
#define HOT_SPACING 100

/* The hot one, except for one time in `odds`. Then it is any of the most recent. */
static uint64_t pick(uint64_t random, uint64_t odds, uint64_t hot, uint64_t count, uint64_t recent)
{
    recent = MIN(recent, count);
    return random % odds > 0 ? hot : count - recent + (random >> 8) % (recent + LEAD);
}

static uint64_t latest_hot(uint64_t count)
{
    return (count - 1) / HOT_SPACING * HOT_SPACING;
}

static weir_str text_of(const char *text)
{
    return (weir_str){text, strlen(text)};
}

struct action draw_action(const struct recipe *recipe, size_t source, size_t index)
{
    static const char *const names[] = {"Red Fox", "Grey Heron", "Barn Owl", "Pine Marten"};
    uint64_t number = index * recipe->sources + source;
    uint64_t random = mix(mix(recipe->seed) + number);
    uint64_t people = number / CYCLE + 1;
    uint64_t auctions = people * AUCTIONS_PER_CYCLE;
    struct action action = {.ts = draw_event(recipe, source, index).ts};
    if (number % CYCLE == 0) {
        action.kind = NEW_PERSON;
        action.person = people - 1;
        action.text = text_of(names[random % (sizeof names / sizeof names[0])]);
    } else if (number % CYCLE <= AUCTIONS_PER_CYCLE) {
        action.kind = NEW_AUCTION;
        action.person = pick(random, 4, latest_hot(people), people, ACTIVE_PEOPLE);
        action.auction = auctions - number % CYCLE;
    } else {
        action.kind = BID;
        action.person = pick(random, 4, latest_hot(people) + 1, people, ACTIVE_PEOPLE);
        action.auction = pick(mix(random), 2, latest_hot(auctions), auctions, OPEN_AUCTIONS + 1);
        action.price = llround(100 * pow(10, 6 * ldexp((double)mix(~random), -64)));
        action.text =
            text_of("Sixty-eight bytes of text, which no query reads but query 7 returns.");
    }
    return action;
}

void *draw_actions(const struct dataset *dataset)
{
    struct action *actions = allocate(dataset->recipe.events, sizeof *actions);
    struct action *next = actions;
    for (size_t source = 0; source < dataset->recipe.sources; source++) {
        for (size_t i = 0; i < dataset->sources[source].count; i++) {
            *next++ = draw_action(&dataset->recipe, source, i);
        }
    }
    return actions;
}

uint64_t id_limit(const struct recipe *recipe)
{
    uint64_t numbers = source_length(recipe, 0) * recipe->sources;
    return (numbers / CYCLE + 1) * AUCTIONS_PER_CYCLE + LEAD;
}
