/* Arithmetic and access helpers that everything else leans on. */
#ifndef RUNTIME_BASE_H
#define RUNTIME_BASE_H

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#include <weir/time.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keys are packed little-endian");

/* For a loop that its callers specialise by passing constants. */
#define KERNEL static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { CACHE_LINE = 64 };

/* Wide enough that window bounds never overflow before they are clamped. */
__extension__ typedef __int128 wide_int;
__extension__ typedef unsigned __int128 wide_uint;

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* The exponent of the least power of two that is at least `size`. */
static inline unsigned ceil_log2(size_t size)
{
    return size <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(size - 1);
}

static inline weir_time min_time(weir_time a, weir_time b)
{
    return a < b ? a : b;
}

static inline weir_time max_time(weir_time a, weir_time b)
{
    return a > b ? a : b;
}

/* Of two amounts for which 0 means none. */
static inline int64_t least_positive(int64_t a, int64_t b)
{
    return a > 0 && b > 0 ? min_time(a, b) : max_time(a, b);
}

static inline weir_time clamp_time(wide_int time)
{
    if (time < WEIR_TIME_MIN) {
        return WEIR_TIME_MIN;
    }
    return time > WEIR_TIME_MAX ? WEIR_TIME_MAX : (weir_time)time;
}

/* Saturates. */
static inline weir_time time_add(weir_time time, int64_t nanoseconds)
{
    return weir_after(time, (weir_duration){nanoseconds});
}

/* Rounds toward minus infinity, so that times before 1970 land in the right window. */
static inline int64_t floor_mod(int64_t value, int64_t divisor)
{
    int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static inline int64_t gcd(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a < 0 ? -a : a;
}

/* Fields of users' records may have any alignment and any declared type. */
#define DEFINE_ACCESS(name, type)                         \
    static inline type load_##name(const void *from)      \
    {                                                     \
        type value;                                       \
        memcpy(&value, from, sizeof value);               \
        return value;                                     \
    }                                                     \
    static inline void store_##name(void *to, type value) \
    {                                                     \
        memcpy(to, &value, sizeof value);                 \
    }

DEFINE_ACCESS(i64, int64_t)
DEFINE_ACCESS(u64, uint64_t)
DEFINE_ACCESS(u32, uint32_t)
DEFINE_ACCESS(double, double)
DEFINE_ACCESS(float, float)

/* memcpy, without the call for the sizes that most records have. */
static inline void *copy_small(void *restrict to, const void *restrict from, size_t size)
{
    if (size < 16 || size > 32) {
        return size == 8 ? memcpy(to, from, 8) : memcpy(to, from, size);
    }
    /* By words, because a wider load could not be served from the stores that just built the
     * record. */
    char *bytes = to;
    store_u64(bytes, load_u64(from));
    store_u64(bytes + size - 8, load_u64((const char *)from + size - 8));
    if (size > 16) {
        store_u64(bytes + 8, load_u64((const char *)from + 8));
        store_u64(bytes + size - 16, load_u64((const char *)from + size - 16));
    }
    return to;
}

/* A figure that one thread writes and any may read. It orders nothing. */
typedef _Atomic int64_t gauge;

static inline int64_t gauge_get(const gauge *figure)
{
    return atomic_load_explicit(figure, memory_order_relaxed);
}

static inline void gauge_set(gauge *figure, int64_t value)
{
    atomic_store_explicit(figure, value, memory_order_relaxed);
}

static inline void gauge_add(gauge *figure, int64_t amount)
{
    gauge_set(figure, gauge_get(figure) + amount);
}

#endif
