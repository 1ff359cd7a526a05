/* A duration that is read can be written and read again. */
#include <inttypes.h>
#include <string.h>

#include "fuzz.h"
#include "tools/weir/duration.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    weir_duration duration;
    if (parse_duration(text, &duration)) {
        require((duration.nanoseconds < 0) <= (text[0] == '-'));
        uint64_t rest = (uint64_t)imaxabs(duration.nanoseconds);
        char spelt[64];
        char *end = spell_whole_minutes(spelt, &rest);
        sprintf(end, "%" PRIu64 "ns", rest);
        weir_duration again;
        require(parse_duration(spelt, &again) &&
                again.nanoseconds == imaxabs(duration.nanoseconds));
    }
    free(text);
    return 0;
}
