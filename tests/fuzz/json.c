/* Lines decoded together, by their shape or one index, against each given to simdjson alone. */
#include "rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rows rows;
    if (!rows_decode(&rows, WEIR_JSON_LINES, data, size)) {
        return 0;
    }
    const struct record *records = (const struct record *)rows.decoded.records.data;
    size_t count = 0;
    size_t bad_bytes = 0;
    struct decoded alone = {0};
    for (weir_str rest = bytes_str(&rows.body); rest.length > 0;) {
        const char *start = rest.data;
        take_line(&rest, rows.decoder->layout->dialect.newline);
        require(decode(rows.decoder, str_between(start, rest.data), true, &alone));
        if (alone.count > 0) {
            require(count < rows.decoded.count);
            require(
                same_record(&rows, &records[count++], (const struct record *)alone.records.data));
        }
        bad_bytes += alone.bad_rows.length;
    }
    require(count == rows.decoded.count && bad_bytes == rows.decoded.bad_rows.length);
    decoded_free(&alone);
    rows_free(&rows);
    return 0;
}
