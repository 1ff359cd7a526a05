/* A time in any form, and on a second line perhaps its format. What is read can be written and read
 * again. */
#include <weir/text.h>

#include "fuzz.h"
#include "operators/formats/text/str.h"
#include "operators/formats/text/timestamp.h"

static const weir_unit units[] = {WEIR_NO_UNIT, WEIR_NANOSECONDS, WEIR_MICROSECONDS,
                                  WEIR_MILLISECONDS, WEIR_SECONDS};

enum { UNITS = sizeof units / sizeof *units };

static void check(enum timestamp_outcome outcome, const weir_time *time)
{
    for (size_t i = 0; outcome == TIMESTAMP_READ && i < UNITS; i++) {
        char room[WEIR_TIME_TEXT_SIZE];
        weir_str spelt = {room, weir_format_time(room, *time, units[i])};
        weir_time again = 0;
        require((units[i] ? timestamp_from_number(spelt, units[i], &again)
                          : timestamp_from_iso(spelt, &again)) == TIMESTAMP_READ);
        require(again == *time && again > WEIR_TIME_MIN && again < WEIR_TIME_MAX);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    weir_str all = {(const char *)data, size};
    const char *end = memchr(data, '\n', size);
    weir_str text = end ? str_between(all.data, end) : all;
    weir_time time = 0;
    check(timestamp_from_iso(text, &time), &time);
    for (size_t i = 0; i < UNITS; i++) {
        check(timestamp_from_number(text, units[i], &time), &time);
    }
    require(!timestamp_may_be_packed_date(text) || !timestamp_has_year_last(text));

    char *format = end ? strndup(end + 1, size - text.length - 1) : NULL;
    if (format && !timestamp_format_fault(format)) {
        check(timestamp_from_format(text, format, &time), &time);
    }
    free(format);
    return 0;
}
