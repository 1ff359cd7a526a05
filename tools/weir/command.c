#include "command.h"

#include <stdarg.h>
#include <string.h>

void print_inert(FILE *file, weir_str text)
{
    while (text.length > 0) {
        char escaped[256];
        fwrite(escaped, 1, weir_escape(escaped, sizeof escaped, &text), file);
    }
}

bool complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    fputs("weir: ", stderr);
    print_inert(stderr, (weir_str){message, strlen(message)});
    fputc('\n', stderr);
    funlockfile(stderr);
    return false;
}

void guess_consider(struct guess *guess, const char *name)
{
    weir_str typed = {guess->typed, strlen(guess->typed)};
    size_t distance = weir_typo_distance(typed, (weir_str){name, strlen(name)});
    if (typed.length >= 3 && strncmp(name, typed.data, typed.length) == 0) {
        distance = 1;
    } else if (distance == SIZE_MAX && typed.length >= 3 && strstr(name, typed.data)) {
        distance = SIZE_MAX - 1;
    }
    if (distance != SIZE_MAX && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

bool complain_of_unknown(const char *what, const char *prefix, const struct guess *guess,
                         const char *help)
{
    if (guess->best) {
        return complain("unknown %s \"%s%s\"; did you mean \"%s%s\"?", what, prefix, guess->typed,
                        prefix, guess->best);
    }
    return complain("unknown %s \"%s%s\" (%s)", what, prefix, guess->typed, help);
}
