#include "operators/formats/trace/quote.h"

#include <stdarg.h>
#include <stdio.h>

#include "operators/formats/text/str.h"

static void add_character(struct bytes *out, enum language language, char c)
{
    if (language == JSON_IN_HTML && (c == '<' || c == '\t')) {
        add_format(out, "\\u%04x", (unsigned)c);
    } else if (language == DOT && c == '&') {
        bytes_add_cstring(out, "&amp;"); /* Graphviz reads entities even in plain labels. */
    } else {
        bytes_add(out, "\\", c == '"' || c == '\\');
        bytes_add_char(out, c);
    }
}

void add_escaped(struct bytes *out, enum language language, const char *text)
{
    for (weir_str rest = str_of(text); rest.length > 0;) {
        char shown[128];
        size_t length = weir_escape(shown, sizeof shown, &rest);
        for (size_t i = 0; i < length; i++) {
            add_character(out, language, shown[i]);
        }
    }
}

void add_format(struct bytes *out, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bytes_add_cstring(out, text);
}
