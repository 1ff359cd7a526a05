/* The one pass over the input: measures each split, and spools the rows that trials need. */
#ifndef WEIR_TOOL_ADVISE_SURVEY_H
#define WEIR_TOOL_ADVISE_SURVEY_H

#include <weir/formats.h>

#include "../run/report.h"
#include "histogram.h"
#include "order.h"
#include "spool.h"

/* Of one split, or of all. */
struct measures {
    struct histogram delays;
    struct histogram transport; /* Arrival minus event time, where that is not negative. */
    struct histogram early;     /* Event time minus arrival, for the other rows. */
};

struct split {
    const char *name;
    struct measures measures;
    weir_time latest;
    int64_t resolution; /* Of 1 ms, 1 us and 1 ns, the longest that divides every time. */
    int64_t largest_delay, largest_delay_line;

    struct order order;
    uint64_t key, key_changes;
    struct suspects fast_clocks, undated, misread;
    weir_time first_misread;
    weir_unit likelier_unit; /* For that time. */

    struct lane lane;
};

struct survey {
    const struct options *options;
    weir_stream *source;
    struct split **splits; /* A file or a connection each. Each is written by one task. */
    size_t split_count;    /* This and the next two are set by survey_finish. */
    struct measures total;
    int64_t resolution;
    struct spool spool;

    enum {
        KEEP_NONE,     /* With no window, the delays say all. */
        KEEP_LATE,     /* Those that a window finds late with no bound and no lateness. */
        KEEP_BEHIND,   /* No bound makes another row late for a fixed window, or fires one again. */
        KEEP_ALL_KEYED /* Any row may hold a session open. */
    } keeps;
    enum { NO_ARRIVAL, ARRIVAL_FROM_COLUMN, ARRIVAL_FROM_CLOCK } arrival;
    weir_unit unit; /* From --time-unit, or WEIR_NO_UNIT. */

    /* Where things are in the source's records. */
    size_t record_size, time_offset, arrival_offset, place_offset;
    size_t *key_offsets;
    size_t key_count;
    size_t sighting_size;
};

/* Builds the job, which must outlast the survey. A mistake in the options becomes its error. */
void survey_plan(struct survey *survey, weir_job *job, struct report *report);

/* After the job has succeeded. Fails when out of memory. */
bool survey_finish(struct survey *survey);

void survey_free(struct survey *survey);

/* Whether a bound at which no row is late or fires a window again leaves none to a larger bound.
 * Not so for a sliding window with lateness: a row may be too late to fire the first of its
 * windows again and in time for the rest, until a larger bound keeps that first one alive. */
bool only_improves(const struct options *options);

/* ---- Shared with measure.c ---- */

/* What is passed on of each row. Without --sqlite it ends before `origin`. */
struct sighting {
    weir_time latest;
    struct split *split;

    weir_str origin;
    int64_t line;
    weir_number event_time_ms, arrival_time_ms, delay_ms, transport_ms;
    weir_str keys[];
};

/* A map from the source's records to sightings, whose `user` is the survey. */
void measure_rows(weir_context *context, const void *records, void *results, size_t count,
                  void *user);

/* Made at first use. NULL when out of memory. */
struct split *survey_split(struct survey *survey, size_t input);

#endif
