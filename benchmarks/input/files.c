#include "files.h"

#include <assert.h>
#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>

#include "memory.h"
#include "system.h"

struct speller {
    bool json;
    bool heading; /* It spells the columns' names in place of the cells. */
    char *end;
    char line[1024];
};

static void append(struct speller *speller, const char *text)
{
    speller->end = stpcpy(speller->end, text);
}

__attribute__((format(printf, 4, 0))) static void spell_cell(struct speller *speller,
                                                             const char *column, const char *quote,
                                                             const char *format, va_list arguments)
{
    assert(speller->end < speller->line + sizeof speller->line / 2);
    if (speller->json) {
        append(speller, speller->end == speller->line ? "{\"" : ",\"");
        append(speller, column);
        append(speller, "\":");
    } else if (speller->end > speller->line) {
        append(speller, ",");
    }
    if (speller->heading) {
        append(speller, column);
    } else {
        append(speller, quote);
        speller->end += vsprintf(speller->end, format, arguments);
        append(speller, quote);
    }
}

void spell_number(struct speller *speller, const char *column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    spell_cell(speller, column, "", format, arguments);
    va_end(arguments);
}

void spell_text(struct speller *speller, const char *column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    spell_cell(speller, column, speller->json ? "\"" : "", format, arguments);
    va_end(arguments);
}

void spell_event(struct speller *speller, struct event event)
{
    spell_number(speller, "ts", "%" PRId64, event.ts);
    spell_text(speller, "key", "k%" PRIu64, event.key);
    spell_number(speller, "value", "%" PRId64, event.value);
}

static bool write_row(gzFile stream, struct speller *speller, spell_fn *spell, struct event event)
{
    speller->end = speller->line;
    spell(speller, event);
    append(speller, speller->json ? "}\n" : "\n");
    return gzputs(stream, speller->line) >= 0;
}

static bool write_source(const struct files *files, size_t source)
{
    /* With "T", zlib writes plain text. */
    gzFile stream = gzopen(files->paths[source], files->format == FROM_GZIP ? "w1" : "wT");
    if (!stream) {
        return false;
    }
    gzbuffer(stream, 1 << 18);
    struct speller speller = {.json = files->format == FROM_JSON_LINES};
    speller.heading = !speller.json;
    bool written = speller.json || write_row(stream, &speller, files->spell, (struct event){0});
    speller.heading = false;
    for (size_t i = 0; written && i < source_length(&files->recipe, source); i++) {
        written = write_row(stream, &speller, files->spell, draw_event(&files->recipe, source, i));
    }
    /* Writing back to the disk later would slow a timed run. */
    return gzclose(stream) == Z_OK && written && fsync(fileno(files->files[source])) == 0;
}

void files_load(struct files *files, const struct recipe *recipe, enum input format,
                spell_fn *spell)
{
    if (files->format == format && files->spell == spell && same_recipe(&files->recipe, recipe)) {
        return;
    }
    files_close(files);
    *files = (struct files){.recipe = *recipe, .format = format, .spell = spell};
    for (size_t source = 0; source < recipe->sources; source++) {
        files->files[source] = temporary_file();
        files->paths[source] = format_text("/dev/fd/%d", fileno(files->files[source]));
        if (!write_source(files, source)) {
            err(EXIT_FAILURE, "cannot write a temporary file");
        }
    }
}

void files_close(struct files *files)
{
    for (size_t source = 0; source < files->recipe.sources; source++) {
        fclose(files->files[source]);
        free(files->paths[source]);
    }
    memset(files, 0, sizeof *files);
}
