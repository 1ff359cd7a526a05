/* A SQLite table's part in checkpoints. The sink made the table and only appends, so its rows are
 * numbered from 1, and a mark is their count and the checksum of the last. */
#include "operators/formats/text/problem.h"
#include "operators/formats/write/cells.h"
#include "operators/formats/write/sqlite_sink.h"

/* The query at its first row, or NULL if it has none, as when there is no such table. */
static sqlite3_stmt *first_row(const struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *query = NULL;
    int result = sql ? sqlite3_prepare_v2(writer->database, sql, -1, &query, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    result = result == SQLITE_OK ? sqlite3_step(query) : result;
    if (result == SQLITE_ROW) {
        return query;
    }
    if (result != SQLITE_DONE && result != SQLITE_ERROR) {
        weir_job_fail(writer->endpoint.job, WEIR_FAILED, "cannot read %s: %s", writer->file.name,
                      sqlite3_errstr(result));
    }
    sqlite3_finalize(query);
    return NULL;
}

/* The query's one number, or -1. */
static int64_t number_in(sqlite3_stmt *query)
{
    int64_t number = query ? sqlite3_column_int64(query, 0) : -1;
    sqlite3_finalize(query);
    return number;
}

/* 1 if the table has rows, 0 if it is empty, and -1 if there is none. */
static int64_t look_at(const struct writer *writer, const char *table)
{
    return number_in(first_row(writer, "SELECT EXISTS (SELECT 1 FROM \"%w\")", table));
}

/* A column may hide any of the names of a row's number. */
static const char *row_number(struct writer *writer)
{
    static const char *const aliases[] = {"rowid", "_rowid_", "oid"};
    size_t count = 0;
    const weir_str *names = writer_columns(writer, &count);
    for (size_t alias = 0; alias < sizeof aliases / sizeof *aliases; alias++) {
        size_t i = 0;
        while (i < count && !str_alike(names[i], str_of(aliases[alias]))) {
            i++;
        }
        if (i == count) {
            return aliases[alias];
        }
    }
    weir_job_fail(writer->endpoint.job, WEIR_INVALID,
                  "%s: with checkpoints, columns cannot take all of rowid, _rowid_ and oid",
                  writer->file.name);
    return "NULL";
}

static uint64_t checksum_last_row(struct writer *writer, const char *table)
{
    sqlite3_stmt *row = first_row(writer, "SELECT * FROM \"%w\" WHERE %s = %llu", table,
                                  row_number(writer), (unsigned long long)writer->file.mark.length);
    uLong checksum = 0;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        /* Numbers count as their bits, because how SQLite spells them may change. */
        double number = sqlite3_column_double(row, i);
        if (sqlite3_column_type(row, i) == SQLITE_TEXT) {
            const unsigned char *text = sqlite3_column_text(row, i);
            checksum = crc32_z(checksum, text, (size_t)sqlite3_column_bytes(row, i));
        } else {
            checksum = crc32_z(checksum, (const Bytef *)&number, sizeof number);
        }
    }
    sqlite3_finalize(row);
    return checksum;
}

void sqlite_mark_table(struct writer *writer)
{
    struct output_mark *mark = &writer->file.mark;
    mark->length = atomic_load(&writer->records);
    mark->checksum = mark->length > 0 ? checksum_last_row(writer, writer->filled_table) : 0;
}

/* What keeps the job from going on with this table, or NULL. */
static const char *fault_in(struct writer *writer, const char *table)
{
    const struct output_mark *mark = &writer->file.mark;
    int64_t rows =
        number_in(first_row(writer, "SELECT count(*) FROM \"%w\" WHERE %s <= %llu", table,
                            row_number(writer), (unsigned long long)mark->length));
    if (rows < 0) {
        return OUTPUT_MISSING;
    }
    if ((uint64_t)rows < mark->length) {
        return OUTPUT_SHORTER;
    }
    return checksum_last_row(writer, table) == mark->checksum ? NULL : OUTPUT_CHANGED;
}

static void use_draft(struct writer *writer, uint64_t draft)
{
    const char *name = writer->table_name;
    writer->file.mark.draft = draft;
    writer->filled_table = name;
    if (draft == 0) {
        return;
    }
    char *text = draft > 1 ? sqlite3_mprintf("%s.%llu.partial", name, (unsigned long long)draft - 1)
                           : sqlite3_mprintf("%s.%s", name,
                                             writer->file.incremental ? "partial" : "unfinished");
    const char *kept = text ? weir_job_strdup(writer->endpoint.job, text) : NULL;
    sqlite3_free(text);
    if (kept) {
        writer->filled_table = kept;
    } else {
        job_out_of_memory(writer->endpoint.job);
    }
}

/* What a live job left in a draft cannot be had again, so that draft is not used a second time. */
static void choose_afresh(struct writer *writer)
{
    use_draft(writer, look_at(writer, writer->table_name) > 0);
    while (writer->file.mark.draft > 0 && writer->file.incremental &&
           look_at(writer, writer->filled_table) > 0 &&
           weir_job_status(writer->endpoint.job) == WEIR_OK) {
        use_draft(writer, writer->file.mark.draft + 1);
    }
}

/* A draft that has gone may have taken the table's place, when a run ended. One with more rows than
 * a finished job wrote is then another job's. */
static void find_again(struct writer *writer)
{
    const struct output_mark *mark = &writer->file.mark;
    use_draft(writer, mark->draft);
    if (writer->has_finished && mark->draft > 0 &&
        number_in(first_row(writer, "SELECT count(*) FROM \"%w\"", writer->filled_table)) >
            (int64_t)mark->length) {
        use_draft(writer, 0);
    }
    const char *table = writer->filled_table;
    const char *fault = mark->length > 0 ? fault_in(writer, table) : NULL;
    bool promoted = fault ? mark->draft > 0 && !fault_in(writer, writer->table_name)
                          : writer->has_finished && look_at(writer, table) < 0;
    if (promoted) {
        use_draft(writer, 0);
    } else if (fault) {
        struct problem what;
        problem_set(&what, "table \"%s\" of %s", table, writer->file.name);
        refuse_output(writer->endpoint.job, what.text, fault);
    }
}

/* A table that was empty has no row to be known by, so any rows in its place may be another's. */
void sqlite_choose_table(struct writer *writer)
{
    (writer->file.mark.length > 0 || writer->has_finished ? find_again : choose_afresh)(writer);
}

void sqlite_cut_back(struct writer *writer)
{
    uint64_t rows = writer->file.mark.length;
    if (rows > 0) {
        sqlite_execute(writer, "DELETE FROM \"%w\" WHERE %s > %llu", writer->filled_table,
                       row_number(writer), (unsigned long long)rows);
    }
}

/* The pragma lets views go on naming the table while it is away. */
bool sqlite_promote_draft(struct writer *writer)
{
    return writer->file.mark.draft == 0 ||
           sqlite_execute(writer,
                          "PRAGMA legacy_alter_table = ON; DROP TABLE IF EXISTS \"%w\"; "
                          "ALTER TABLE \"%w\" RENAME TO \"%w\"",
                          writer->table_name, writer->filled_table, writer->table_name);
}
