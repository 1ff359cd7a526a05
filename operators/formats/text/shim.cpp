#include "operators/formats/text/shim.h"

#include <charconv>
#include <cmath>
#include <new>
#include <string>
#include <string_view>

#include <simdjson.h>
#include <strings.h>

namespace dom = simdjson::dom;

struct json_parser {
    dom::parser parser;
    dom::element root;
    std::string nested;
};

namespace
{

template <typename... Arguments> size_t format(char *text, Arguments... arguments)
{
    return static_cast<size_t>(std::to_chars(text, text + NUMBER_TEXT_SIZE, arguments...).ptr -
                               text);
}

/* Left to itself, to_chars writes 100000 as 1e+05. */
template <typename Real> size_t format_real(char *text, Real real)
{
    bool moderate = std::abs(real) >= 1e-6 && std::abs(real) < 1e16;
    return moderate ? format(text, real, std::chars_format::fixed) : format(text, real);
}

bool starts_path(std::string_view path, std::string_view name, bool any_case)
{
    if (name.size() > path.size() || (name.size() < path.size() && path[name.size()] != '.')) {
        return false;
    }
    return any_case ? strncasecmp(name.data(), path.data(), name.size()) == 0
                    : path.substr(0, name.size()) == name;
}

/* A member's own name may hold dots, so each member that starts the path is tried. */
bool find(dom::element parent, std::string_view path, bool any_case, dom::element &found)
{
    dom::object object;
    if (parent.get(object) == simdjson::SUCCESS) {
        for (auto [name, child] : object) {
            if (!starts_path(path, name, any_case)) {
                continue;
            }
            found = child;
            if (name.size() == path.size() ||
                find(child, path.substr(name.size() + 1), any_case, found)) {
                return true;
            }
        }
        return false;
    }
    size_t index = 0;
    const char *end = path.data() + path.size();
    auto [rest, error] = std::from_chars(path.data(), end, index);
    if (error != std::errc() || parent.at(index).get(found) != simdjson::SUCCESS) {
        return false;
    }
    return rest == end ||
           (*rest == '.' && find(found, path.substr(rest + 1 - path.data()), any_case, found));
}

void visit_paths(dom::element parent, std::string &path, void (*visit)(weir_str, void *),
                 void *user)
{
    dom::object object;
    if (parent.get(object) != simdjson::SUCCESS) {
        return;
    }
    size_t length = path.size();
    for (auto [name, child] : object) {
        path.append(name);
        visit({path.data(), path.size()}, user);
        path.push_back('.');
        visit_paths(child, path, visit, user);
        path.resize(length);
    }
}

void describe(json_parser &parser, dom::element element, value &out)
{
    switch (element.type()) {
    case dom::element_type::INT64:
        out.kind = VALUE_INTEGER;
        out.integer = element.get_int64().value_unsafe();
        break;
    case dom::element_type::UINT64:
        out.kind = VALUE_UNSIGNED;
        out.natural = element.get_uint64().value_unsafe();
        break;
    case dom::element_type::DOUBLE:
        out.kind = VALUE_REAL;
        out.real = element.get_double().value_unsafe();
        break;
    case dom::element_type::BOOL:
        out.kind = VALUE_BOOL;
        out.integer = element.get_bool().value_unsafe() ? 1 : 0;
        break;
    case dom::element_type::STRING: {
        std::string_view text = element.get_string().value_unsafe();
        out.kind = VALUE_TEXT;
        out.text = {text.data(), text.size()};
        break;
    }
    case dom::element_type::NULL_VALUE:
        out.kind = VALUE_NULL;
        break;
    default:
        out.kind = VALUE_JSON;
        out.text = {nullptr, 0};
        try {
            parser.nested = simdjson::minify(element);
            out.text = {parser.nested.data(), parser.nested.size()};
        } catch (const std::bad_alloc &) {
            /* The missing text tells the caller. */
        }
    }
}

} // namespace

bool shim_parse_real(weir_str text, double *real)
{
    auto [end, error] = std::from_chars(text.data, text.data + text.length, *real);
    return error == std::errc() && end == text.data + text.length;
}

size_t shim_format_integer(char *text, int64_t integer)
{
    return format(text, integer);
}

size_t shim_format_unsigned(char *text, uint64_t natural)
{
    return format(text, natural);
}

size_t shim_format_real(char *text, double real)
{
    return format_real(text, real);
}

size_t shim_format_float(char *text, float real)
{
    return format_real(text, real);
}

bool shim_is_utf8(weir_str text)
{
    return simdjson::validate_utf8(text.data, text.length);
}

json_parser *json_parser_new(void)
{
    return new (std::nothrow) json_parser;
}

void json_parser_free(json_parser *parser)
{
    delete parser;
}

const char *json_parse(json_parser *parser, weir_str text)
{
    auto error = parser->parser.parse(text.data, text.length, false).get(parser->root);
    if (error != simdjson::SUCCESS) {
        return simdjson::error_message(error);
    }
    return parser->root.is_object() ? nullptr : "It is a value of another kind";
}

void json_find(json_parser *parser, weir_str path, value *value)
{
    std::string_view wanted(path.data, path.length);
    dom::element element;
    if (find(parser->root, wanted, false, element) || find(parser->root, wanted, true, element)) {
        describe(*parser, element, *value);
    } else {
        value->kind = VALUE_ABSENT;
    }
}

void json_visit_paths(json_parser *parser, void (*visit)(weir_str path, void *user), void *user)
{
    try {
        std::string path;
        visit_paths(parser->root, path, visit, user);
    } catch (const std::bad_alloc &) {
        /* The paths only serve a suggestion. */
    }
}
