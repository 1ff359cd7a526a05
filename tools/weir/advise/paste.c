/* The weir run command to paste, for any POSIX shell. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "../command.h"
#include "figures.h"

/* A tab would be taken for a request to complete the word. */
static bool is_printable(const char *text, size_t length)
{
    for (weir_str rest = {text, length}; rest.length > 0;) {
        char piece[256];
        size_t before = rest.length;
        size_t written = weir_escape(piece, sizeof piece, &rest);
        if (written != before - rest.length || strchr(piece, '\t')) {
            return false;
        }
    }
    return true;
}

/* What a terminal would obey is left for the shell to make. It drops newlines from the end of a
 * substitution, so those are written as they are. */
static void put_by_printf(FILE *file, const char *word)
{
    size_t length = strlen(word);
    while (length > 0 && word[length - 1] == '\n') {
        length--;
    }
    fputs("\"$(printf '", file);
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)word[i];
        fprintf(file, isalnum(byte) || byte == '.' || byte == '/' ? "%c" : "\\%03o", byte);
    }
    fprintf(file, "')%s\"", word + length);
}

static void put_word(FILE *file, const char *word)
{
    const char *plain = word;
    while (*plain && (isalnum((unsigned char)*plain) || strchr("_-+.,:/@", *plain))) {
        plain++;
    }
    if (!*plain && plain != word) {
        fputs(word, file);
    } else if (!is_printable(word, strlen(word))) {
        put_by_printf(file, word);
    } else {
        fputc('\'', file);
        for (; *word; word++) {
            fprintf(file, *word == '\'' ? "'\\%c'" : "%c", *word);
        }
        fputc('\'', file);
    }
}

static void put_command(FILE *file, const struct advice *advice)
{
    const struct options *options = advice->survey->options;
    fputs("weir run", file);
    for (size_t i = 0; i < options->file_count; i++) {
        const char *path = options->files[i];
        fputs(path[0] == '-' && path[1] ? " ./" : " ", file);
        put_word(file, path);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *value = options->text[id];
        if (value && command_takes(COMMAND_RUN, id) && id != OPTION_QUIET) {
            fprintf(file, " --%s", option_name(id));
            if (*value) {
                fputc(' ', file);
                put_word(file, value);
            }
        }
    }
    /* The shortest window makes every row late that is behind the watermark. */
    if (!options_have_window(options)) {
        fprintf(file, " --tumbling %s", spell_duration(advice->survey->resolution).text);
    }
    fprintf(file, " --bound %s", spell_duration(advice->recommended.bound).text);
}

bool compose_command(struct advice *advice)
{
    size_t size = 0;
    FILE *file = open_memstream(&advice->command, &size);
    if (file) {
        put_command(file, advice);
    }
    return (file && fclose(file) == 0 && advice->command) || complain("out of memory");
}
