/* Sessions are given every row. Fixed windows judge a row by nothing but the watermark that it
 * meets, so they are given only the rows that are behind it, and by little enough to have a chance.
 * Ahead of each goes a pacemaker with the largest time so far, which moves the split's watermark
 * and is then filtered out. No window is opened ahead of the watermark, so state does not grow with
 * the bound. */
#include "trial.h"

#include <stdatomic.h>

#include <weir/weir.h>

#include "../command.h"
#include "../run/plan.h"

typedef struct {
    weir_time time;
    uint64_t key; /* For fixed windows, whether it is a pacemaker. */
} event;

WEIR_TYPE(event_type, event, WEIR_TIME(event, time, WEIR_NANOSECONDS), WEIR_FIELD(event, key));

typedef struct {
    int64_t count;
    weir_firing firing;
} result;

WEIR_TYPE(result_type, result, WEIR_FIELD(result, count), WEIR_FIELD(result, firing));

_Static_assert(sizeof(event) == sizeof(struct spooled), "a session's rows are replayed as spooled");

struct trial {
    const struct survey *survey;
    int64_t bound;
    weir_stream *window;
    struct lane *unread; /* By split. */
    _Atomic(uint64_t) refirings, hopeless;
};

/* A row with a longer delay than this is late wherever it lies in its windows. */
static int64_t longest_useful_delay(const struct trial *trial)
{
    const weir_plan *plan = weir_job_plan(weir_stream_job(trial->window));
    const weir_plan_operator *window = &plan->operators[weir_operator_of(trial->window)];
    return weir_after(weir_after(trial->bound, window->size), window->lateness);
}

static size_t pace_rows_behind(struct trial *trial, const struct spooled *rows, size_t count,
                               event *events)
{
    const int64_t bound = trial->bound;
    const int64_t longest = longest_useful_delay(trial);
    size_t made = 0;
    uint64_t hopeless = 0;
    weir_time paced = WEIR_TIME_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t delay = lead_over(rows[i].latest, rows[i].time);
        bool behind = (delay > bound) & (delay <= longest);
        hopeless += delay > longest;
        events[made] = (event){rows[i].latest, true};
        made += behind & (rows[i].latest != paced);
        events[made] = (event){rows[i].time, false};
        made += behind;
        paced = behind ? rows[i].latest : paced;
    }
    atomic_fetch_add(&trial->hopeless, hopeless);
    return made;
}

static weir_read_result replay(weir_context *context, size_t split, void *user)
{
    struct trial *trial = user;
    struct block room;
    size_t count = 0;
    const struct spooled *rows =
        spool_take(&trial->survey->spool, &trial->unread[split], &room, &count, context);
    if (!rows) {
        return WEIR_READ_END;
    }
    if (trial->survey->keeps == KEEP_ALL_KEYED) {
        weir_produce(context, rows, count);
    } else {
        event events[2 * BLOCK_ROWS];
        weir_produce(context, events, pace_rows_behind(trial, rows, count, events));
    }
    return WEIR_READ_MORE;
}

static void drop_pacemakers(weir_context *context, const void *records, bool *keep, size_t count,
                            void *user)
{
    (void)context;
    (void)user;
    const event *events = records;
    for (size_t i = 0; i < count; i++) {
        keep[i] = !events[i].key;
    }
}

static void count_refirings(weir_context *context, const void *records, size_t count, void *user)
{
    (void)context;
    const result *results = records;
    uint64_t refirings = 0;
    for (size_t i = 0; i < count; i++) {
        refirings += results[i].firing == WEIR_FIRED_LATE;
    }
    atomic_fetch_add(&((struct trial *)user)->refirings, refirings);
}

static void plan_trial(struct trial *trial, weir_job *job)
{
    const struct survey *survey = trial->survey;
    trial->unread = weir_job_alloc(job, survey->split_count * sizeof *trial->unread);
    for (size_t i = 0; trial->unread && i < survey->split_count; i++) {
        trial->unread[i] = survey->splits[i]->lane;
    }
    plan_threads(job, survey->options);
    weir_stream *events =
        weir_from_callback(job, &event_type, WEIR_REPLAYED, survey->split_count, replay, trial);
    weir_set_event_time(events, "time", weir_nanoseconds(trial->bound));
    events = survey->keeps == KEEP_ALL_KEYED ? weir_key_by(events, "key")
                                             : weir_filter(events, drop_pacemakers, NULL);
    weir_stream *window = plan_bare_window(survey->options, events);
    weir_set_result_type(window, &result_type);
    weir_aggregate(window, "count", WEIR_COUNT, NULL);
    weir_set_concurrent(weir_to_callback(window, count_refirings, trial));
    weir_discard(weir_side(window, WEIR_LATE));
    trial->window = window;
}

bool try_bound(const struct survey *survey, struct outcome *outcome)
{
    uint64_t behind = histogram_count_above(&survey->total.delays, outcome->bound);
    if (survey->keeps == KEEP_NONE || behind == 0) {
        *outcome = (struct outcome){.bound = outcome->bound, .late = behind};
        return true;
    }
    struct trial trial = {.survey = survey, .bound = outcome->bound};
    weir_job *job = weir_job_new();
    plan_trial(&trial, job);
    bool ran = weir_job_run(job) == WEIR_OK || complain("%s", weir_job_error(job));
    if (ran) {
        outcome->late = weir_stat(trial.window, WEIR_STAT_LATE) + atomic_load(&trial.hopeless);
        outcome->refirings = atomic_load(&trial.refirings);
    }
    weir_job_free(job);
    return ran;
}

void check_window(const struct options *options, weir_job *job)
{
    if (!options_have_window(options)) {
        return;
    }
    weir_job *rehearsal = weir_job_new();
    plan_bare_window(options, weir_from_array(rehearsal, &event_type, NULL, 0));
    if (weir_job_status(rehearsal) != WEIR_OK) {
        weir_job_fail(job, weir_job_status(rehearsal), "%s", weir_job_error(rehearsal));
    }
    weir_job_free(rehearsal);
}
