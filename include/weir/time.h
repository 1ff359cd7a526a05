/* Instants and durations. Both are signed 64-bit nanoseconds, which reach from 1677 to 2262. */
#ifndef WEIR_TIME_H
#define WEIR_TIME_H

#include <weir/base.h>

/* Nanoseconds since 1970-01-01 00:00:00 UTC. */
typedef int64_t weir_time;

/* The watermark before the first record and after the last. No record may have either time. */
#define WEIR_TIME_MIN INT64_MIN
#define WEIR_TIME_MAX INT64_MAX

/* The unit of a time field. Its value is its length in nanoseconds. */
typedef enum {
    WEIR_NO_UNIT = 0,
    WEIR_NANOSECONDS = 1,
    WEIR_MICROSECONDS = 1000,
    WEIR_MILLISECONDS = 1000000,
    WEIR_SECONDS = 1000000000,
} weir_unit;

/* A struct, so that a bare number does not compile. */
typedef struct {
    int64_t nanoseconds;
} weir_duration;

/* `count` times `unit` nanoseconds. Saturates, and builders refuse a saturated duration. */
static inline weir_duration weir_duration_of(int64_t count, int64_t unit)
{
    weir_duration duration;
    if (__builtin_mul_overflow(count, unit, &duration.nanoseconds)) {
        duration.nanoseconds = count < 0 ? -INT64_MAX : INT64_MAX;
    }
    return duration;
}

static inline weir_duration weir_nanoseconds(int64_t count)
{
    return weir_duration_of(count, WEIR_NANOSECONDS);
}

static inline weir_duration weir_microseconds(int64_t count)
{
    return weir_duration_of(count, WEIR_MICROSECONDS);
}

static inline weir_duration weir_milliseconds(int64_t count)
{
    return weir_duration_of(count, WEIR_MILLISECONDS);
}

static inline weir_duration weir_seconds(int64_t count)
{
    return weir_duration_of(count, WEIR_SECONDS);
}

static inline weir_duration weir_minutes(int64_t count)
{
    return weir_duration_of(count, INT64_C(60) * WEIR_SECONDS);
}

static inline weir_duration weir_hours(int64_t count)
{
    return weir_duration_of(count, INT64_C(3600) * WEIR_SECONDS);
}

static inline weir_duration weir_days(int64_t count)
{
    return weir_duration_of(count, INT64_C(86400) * WEIR_SECONDS);
}

/* For weir_set_event_time: records may come in any order, so they make no watermarks. */
static inline weir_duration weir_no_bound(void)
{
    weir_duration none = {INT64_MIN};
    return none;
}

/* `time` plus `duration`, saturating. */
static inline weir_time weir_after(weir_time time, weir_duration duration)
{
    weir_time sum;
    if (__builtin_add_overflow(time, duration.nanoseconds, &sum)) {
        return time < 0 ? WEIR_TIME_MIN : WEIR_TIME_MAX;
    }
    return sum;
}

#endif
