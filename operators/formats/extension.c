#include "operators/formats/extension.h"

#include "operators/formats/text/str.h"

/* Removes the last extension from `*path` if it is among `names`. */
static bool take_extension(weir_str *path, const char *const *names)
{
    const char *dot = memrchr(path->data, '.', path->length);
    if (!dot || !str_among(str_between(dot + 1, str_end(*path)), names)) {
        return false;
    }
    *path = str_between(path->data, dot);
    return true;
}

struct extension extension_of(const char *path)
{
    static const char *const gzip[] = {"gz", NULL};
    static const char *const foreign[] = {"parquet", "arrow", "avro", "orc", "xls", "xlsx",
                                          "ods",     "zip",   "zst",  "xz",  "bz2", NULL};
    static const char *const known[][4] = {
        [WEIR_CSV] = {"csv"},
        [WEIR_TSV] = {"tsv", "tab"},
        [WEIR_JSON_LINES] = {"jsonl", "ndjson", "json"},
        [WEIR_SQLITE] = {"sqlite", "sqlite3", "db"},
    };
    weir_str name = str_of(path);
    struct extension extension = {.gzipped = take_extension(&name, gzip)};
    extension.foreign = take_extension(&name, foreign);
    for (weir_format format = WEIR_CSV; format <= WEIR_SQLITE && !extension.format; format++) {
        if (take_extension(&name, known[format])) {
            extension.format = format;
        }
    }
    return extension;
}

const char *format_name(weir_format format)
{
    static const char *const names[] = {
        [WEIR_AUTO_FORMAT] = "any",       [WEIR_CSV] = "CSV",     [WEIR_TSV] = "TSV",
        [WEIR_JSON_LINES] = "JSON Lines", [WEIR_TABLE] = "table", [WEIR_SQLITE] = "SQLite",
    };
    return names[format];
}
