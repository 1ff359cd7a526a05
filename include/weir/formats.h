/* Files, pipes and sockets as sources and sinks. These are in the weir_formats component.
 *
 * A source fills each field of its type from the column, or JSON member, of the same name. Letter
 * case and stray spaces do not count, and "VP.spd" reaches into JSON objects. Setters are called
 * before the job starts, on the stream that the builder returned. */
#ifndef WEIR_FORMATS_H
#define WEIR_FORMATS_H

#include <weir/type.h>

WEIR_BEGIN_DECLS

#define WEIR_MAX_ROW_BYTES ((size_t)16 << 20)
#define WEIR_MAX_COLUMNS 16384

typedef enum {
    WEIR_AUTO_FORMAT, /* By the extension, else by the first line or by whether it is a terminal. */
    WEIR_CSV,
    WEIR_TSV,
    WEIR_JSON_LINES,
    WEIR_TABLE,  /* Output only: aligned columns, for people. */
    WEIR_SQLITE, /* Output only. */
} weir_format;

/* ---- Sources ---- */

/* Replays the files that match, each as a split, inflating any that are gzipped. A pattern that is
 * the name of a file stands for that file alone. "-" is standard input, which is a live source
 * when it is the only input and is not redirected from a file. */
WEIR_API weir_stream *weir_from_files(weir_job *job, const weir_type *type,
                                      const char *const *patterns, size_t count);
WEIR_API weir_stream *weir_from_csv(weir_job *job, const weir_type *type, const char *pattern);
WEIR_API weir_stream *weir_from_json_lines(weir_job *job, const weir_type *type,
                                           const char *pattern);

/* A live source that connects to "host:port" as the job starts, and ends when the peer closes. */
WEIR_API weir_stream *weir_from_socket(weir_job *job, const weir_type *type, const char *address);

/* A live source that listens from now on at "port", on loopback, or at "host:port". Each
 * connection is a split, with a header of its own. It runs until the job is drained. */
WEIR_API weir_stream *weir_from_listener(weir_job *job, const weir_type *type, const char *address);

/* The port of a listener, which the system chooses when the address says 0. */
WEIR_API unsigned weir_listener_port(const weir_stream *source);

WEIR_API bool weir_is_live(const weir_stream *source);

/* The fraction of the source's bytes that has been read, or -1 if their number is not known. Any
 * thread may call. */
WEIR_API double weir_fraction_read(const weir_stream *source);

/* Once the job has ended: whether it stopped before the end of the source's files. */
WEIR_API bool weir_was_cut_short(const weir_stream *source);

WEIR_API void weir_set_format(weir_stream *source, weir_format format);

/* Fills `field` from a column of another name. */
WEIR_API void weir_set_column(weir_stream *source, const char *field, const char *column);

/* The input has no header. Its columns have these names, as in "name,time", or with NULL are
 * called "1", "2" and so on. */
WEIR_API void weir_set_headerless(weir_stream *source, const char *names);

/* The input's encoding, as iconv names it. By default, UTF-8. */
WEIR_API void weir_set_encoding(weir_stream *source, const char *encoding);

/* '.' or ','. The other may then group thousands. By default the first rows settle it. */
WEIR_API void weir_set_decimal_mark(weir_stream *source, char mark);

/* Reads times as strptime does, with %f for a fraction of a second. By default they are ISO 8601
 * or numbers. Times without a zone are in UTC. */
WEIR_API void weir_set_time_format(weir_stream *source, const char *format);

/* Lets rows do without this time field: where it is missing or unreadable, it is WEIR_TIME_MIN. */
WEIR_API void weir_set_optional_time(weir_stream *source, const char *field);

typedef enum {
    WEIR_SETTING_FORMAT,
    WEIR_SETTING_DELIMITER,
    WEIR_SETTING_COLUMNS,
    WEIR_SETTING_ENCODING,
    WEIR_SETTING_DECIMAL_MARK,
    WEIR_SETTING_TIME_UNIT,
    WEIR_SETTING_TIME_FORMAT,
    WEIR_SETTING_COUNT,
} weir_setting;

/* Messages name the setter that would help. This has them name your program's option instead. */
WEIR_API void weir_rename_setting(weir_stream *source, weir_setting setting, const char *name);

/* ---- Sinks ---- */

/* Writes a column for each field. "-" is standard output, and a name that ends in ".gz" is
 * compressed. An earlier file, or SQLite table, is replaced only once the job has succeeded, and
 * not if a drain cut its files short. A path that the job also reads is refused. A closed pipe
 * stops the job with WEIR_CLOSED. */
WEIR_API weir_stream *weir_to_file(weir_stream *stream, const char *path, weir_format format);
WEIR_API weir_stream *weir_to_csv(weir_stream *stream, const char *path);
WEIR_API weir_stream *weir_to_json_lines(weir_stream *stream, const char *path);

/* Before the job starts: the format that was asked for or, with WEIR_AUTO_FORMAT, chosen. */
WEIR_API weir_format weir_sink_format(const weir_stream *sink);

/* The table, should the format be SQLite. By default, "results". Sinks may share a database if
 * their tables differ, and all or none are incremental. */
WEIR_API void weir_set_sqlite_table(weir_stream *sink, const char *name);

/* For a job that runs for long: results can be read as they come, and outlast a failure. If an
 * earlier file holds anything, they go to PATH.partial until the job succeeds. */
WEIR_API void weir_set_incremental(weir_stream *sink);

/* For a program that keeps a status line on the terminal: erases that line before each write. */
WEIR_API void weir_set_line_erasing(weir_stream *sink);

/* How many records the sink has taken. Any thread may call. */
WEIR_API uint64_t weir_records_written(const weir_stream *sink);

/* ---- Sources and sinks ---- */

/* By default a source finds out whether it is a comma, semicolon, tab or bar. */
WEIR_API void weir_set_delimiter(weir_stream *stream, char delimiter);

/* For a source, what a time that is written as a number counts: by default, the unit of its field.
 * With WEIR_NO_UNIT, the one unit that puts it between 1980 and 2100.
 * For a sink, writes times as numbers of this unit. By default they are ISO 8601 in UTC. */
WEIR_API void weir_set_time_unit(weir_stream *stream, weir_unit unit);

/* Declares that a text field holds values, which may be numbers, rather than names. A source then
 * takes "NA" and the like as missing, and a sink writes a numeral as a number. */
WEIR_API void weir_set_untyped(weir_stream *stream, const char *field);

/* Tells of what is no error, but would surprise a user: that clients are waiting for a listener to
 * have room, or that an incremental sink writes to a draft. Any of the job's threads may call. */
typedef void weir_notice_fn(const char *text, void *user);
WEIR_API void weir_on_notice(weir_stream *stream, weir_notice_fn *notice, void *user);

/* ---- Whole rows ---- */

/* A row as it was read, with the columns that no field takes. A type may list one, as WEIR_ROW. */
typedef struct {
    weir_str text;
    uint64_t layout; /* Tells its source which header it came under. */
} weir_row;

#define WEIR_ROW_TEXT "(row)"
#define WEIR_ROW_LAYOUT "(layout)"

/* clang-format off */
#define WEIR_ROW(record, member)                                                                 \
    {WEIR_ROW_TEXT, WEIR_KIND_STR, WEIR_NO_UNIT, offsetof(record, member), sizeof(weir_str)},    \
    {WEIR_ROW_LAYOUT, WEIR_KIND_UINT, WEIR_NO_UNIT,                                              \
     offsetof(record, member) + offsetof(weir_row, layout), sizeof(uint64_t)}
/* clang-format on */

/* Appends a weir_row to a type from weir_type_new and returns its offset. */
WEIR_API size_t weir_type_add_row(weir_type *type);

/* Has a sink write the rows that `source` read, in place of the fields. Unless the sink's format
 * or delimiter differs, they are written as they came, under the source's own header. */
WEIR_API void weir_set_rows_of(weir_stream *sink, weir_stream *source);

/* ---- Where a row came from ---- */

typedef struct {
    int64_t line;   /* On which the row starts, from 1. */
    uint64_t input; /* From 0: files as their splits are numbered, and connections as they come. */
} weir_place;

#define WEIR_PLACE_LINE "(line)"
#define WEIR_PLACE_INPUT "(input)"

/* Appends a weir_place, which a source fills, to a type from weir_type_new and returns its
 * offset. */
WEIR_API size_t weir_type_add_place(weir_type *type);

/* For a source whose type has a place: the path or peer of a place's input, or NULL if there have
 * not been that many. It lasts as long as the job. Any thread may call. */
WEIR_API const char *weir_place_name(const weir_stream *source, uint64_t input);

WEIR_END_DECLS

#endif
