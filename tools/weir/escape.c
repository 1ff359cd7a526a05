#include "escape.h"

#include <string.h>

void print_escaped(FILE *out, const char *text, size_t length, const char *special)
{
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] < 0x20 || bytes[i] == 0x7f) {
            fprintf(out, "\\u%04x", bytes[i]);
        } else if (bytes[i] == 0xc2 && i + 1 < length && bytes[i + 1] < 0xa0) {
            /* U+0080 to U+009F, the second range of controls. */
            fprintf(out, "\\u%04x", bytes[++i]);
        } else if (strchr(special, bytes[i])) {
            fprintf(out, "\\%c", bytes[i]);
        } else {
            putc(bytes[i], out);
        }
    }
}
