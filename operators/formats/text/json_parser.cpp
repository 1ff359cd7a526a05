#include "operators/formats/text/json_parser.h"

#include <algorithm>
#include <charconv>
#include <forward_list>
#include <new>
#include <string>
#include <string_view>

#include <simdjson.h>
#include <strings.h>

namespace dom = simdjson::dom;

struct json_parser {
    dom::parser parser;
    dom::element root;
    dom::document_stream lines;
    dom::document_stream::iterator next_line;
    bool has_lines = false;
    bool at_first_line = false;
    bool out_of_memory = false;
    std::forward_list<std::string> nested;
};

namespace
{

/* Names are short and differ early, so this beats a call of memcmp. */
bool starts_with(std::string_view path, std::string_view name)
{
    return std::mismatch(name.begin(), name.end(), path.begin()).first == name.end();
}

bool starts_path(std::string_view path, std::string_view name, bool any_case)
{
    if (name.size() > path.size() || (name.size() < path.size() && path[name.size()] != '.')) {
        return false;
    }
    return any_case ? strncasecmp(name.data(), path.data(), name.size()) == 0
                    : starts_with(path, name);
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

void describe_rare(json_parser &parser, dom::element element, value &out)
{
    bool truth = false;
    if (element.is_null()) {
        out.kind = VALUE_NULL;
    } else if (element.get(truth) == simdjson::SUCCESS) {
        out.kind = VALUE_BOOL;
        out.integer = truth ? 1 : 0;
    } else if (element.get(out.natural) == simdjson::SUCCESS) {
        out.kind = VALUE_UNSIGNED;
    } else {
        out.kind = VALUE_JSON;
        out.text = {nullptr, 0};
        try {
            const std::string &text = parser.nested.emplace_front(simdjson::minify(element));
            out.text = {text.data(), text.size()};
        } catch (const std::bad_alloc &) {
            /* The missing text tells the caller. */
        }
    }
}

simdjson_inline void describe(json_parser &parser, dom::element element, value &out)
{
    dom::element_type type = element.type();
    if (type == dom::element_type::INT64) {
        out.kind = VALUE_INTEGER;
        out.integer = element.get_int64().value_unsafe();
    } else if (type == dom::element_type::STRING) {
        std::string_view text = element.get_string().value_unsafe();
        out.kind = VALUE_TEXT;
        out.text = {text.data(), text.size()};
    } else if (type == dom::element_type::DOUBLE) {
        out.kind = VALUE_REAL;
        out.real = element.get_double().value_unsafe();
    } else {
        describe_rare(parser, element, out);
    }
}

bool succeeded(json_parser &parser, simdjson::error_code error)
{
    parser.out_of_memory |= error == simdjson::MEMALLOC;
    return error == simdjson::SUCCESS;
}

/* simdjson's stream knows nothing of lines, so it is followed only while each of its documents is
 * exactly the line that is expected. */
bool take_next_line(json_parser &parser, weir_str line)
{
    if (parser.at_first_line) {
        parser.next_line = parser.lines.begin();
        parser.at_first_line = false;
    } else {
        ++parser.next_line;
    }
    if (!(parser.next_line != parser.lines.end()) ||
        !succeeded(parser, (*parser.next_line).get(parser.root)) || !parser.root.is_object()) {
        return false;
    }
    std::string_view source = parser.next_line.source();
    return source.data() == line.data && source.size() == line.length;
}

} // namespace

json_parser *json_parser_new(void)
{
    return new (std::nothrow) json_parser;
}

void json_parser_free(json_parser *parser)
{
    delete parser;
}

void json_look_ahead(json_parser *parser, weir_str text)
{
#ifdef SIMDJSON_THREADS_ENABLED
    parser->parser.threaded = false;
#endif
    try {
        parser->has_lines =
            text.length > 0 && !parser->out_of_memory &&
            parser->parser.parse_many(text.data, text.length, text.length).get(parser->lines) ==
                simdjson::SUCCESS;
    } catch (const std::bad_alloc &) {
        parser->has_lines = false;
    }
    parser->at_first_line = true;
}

const char *json_parse(json_parser *parser, weir_str text)
{
    parser->has_lines = parser->has_lines && take_next_line(*parser, text);
    if (!parser->has_lines) {
        /* A parser that once failed to allocate would write through the pointer that it lacks. */
        auto error = parser->out_of_memory
                         ? simdjson::MEMALLOC
                         : parser->parser.parse(text.data, text.length, false).get(parser->root);
        if (!succeeded(*parser, error)) {
            return simdjson::error_message(error);
        }
    }
    return parser->root.is_object() ? nullptr : "It is a value of another kind";
}

bool json_ran_out_of_memory(const json_parser *parser)
{
    return parser && parser->out_of_memory;
}

void json_find(json_parser *parser, json_member *members, size_t count)
{
    parser->nested.clear();
    for (size_t i = 0; i < count; i++) {
        members[i].value.kind = VALUE_ABSENT;
    }
    /* One pass finds the members at the top, which are usually all that is wanted. */
    size_t lacking = count;
    dom::object object = parser->root.get_object().value_unsafe();
    for (auto at = object.begin(); lacking > 0 && at != object.end(); ++at) {
        std::string_view name = at.key();
        for (json_member *member = members; member < members + count; member++) {
            if (member->path.length == name.size() && member->value.kind == VALUE_ABSENT &&
                starts_with({member->path.data, name.size()}, name)) {
                describe(*parser, at.value(), member->value);
                lacking--;
            }
        }
    }
    for (size_t i = 0; lacking > 0 && i < count; i++) {
        std::string_view path(members[i].path.data, members[i].path.length);
        dom::element element;
        if (members[i].value.kind == VALUE_ABSENT &&
            (find(parser->root, path, false, element) || find(parser->root, path, true, element))) {
            describe(*parser, element, members[i].value);
        }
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
