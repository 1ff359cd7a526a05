/* TCP connections as a source: one that Weir makes, or all that come to a listener. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <weir/checkpoint.h>
#include <weir/plan.h>
#include <weir/stream.h>

#include "operators/formats/read/input.h"

#define LOOPBACK "127.0.0.1"
#define ACCEPT_RETRY weir_milliseconds(20)
#define NOTICE_INTERVAL weir_minutes(1)

/* This leaves splits for the clients that a drain finds waiting. */
#define MOST_CONNECTIONS 60000
#define SPARE_DESCRIPTORS 64

/* A listener's first split accepts the connections, and has no rows of its own. */
#define ACCEPTOR 0

typedef bool attach_fn(int fd, const struct addrinfo *address);

static bool attach_by_connecting(int fd, const struct addrinfo *address)
{
    return connect(fd, address->ai_addr, address->ai_addrlen) == 0;
}

static bool attach_by_listening(int fd, const struct addrinfo *address)
{
    int on = 1;
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

struct host_and_port {
    char host[NI_MAXHOST];
    const char *port;
};

/* Takes "port", "host:port" or "[address]:port". With no host, it is loopback. */
static bool split_address(const char *address, struct host_and_port *parts)
{
    const char *colon = strrchr(address, ':');
    weir_str host = str_between(address, colon ? colon : address);
    parts->port = colon ? colon + 1 : address;
    if (host.length > 2 && host.data[host.length - 1] == ']' && str_take(&host, "[")) {
        host.length--;
    }
    host = host.length > 0 ? host : str_of(LOOPBACK);
    char *end = NULL;
    unsigned long port = strtoul(parts->port, &end, 10);
    return is_digit(parts->port[0]) && !*end && port <= UINT16_MAX &&
           snprintf(parts->host, sizeof parts->host, "%.*s", (int)host.length, host.data) <
               (int)sizeof parts->host;
}

/* A socket attached to the first of the host's addresses that will have it, or -1 with an error. */
static int open_socket(struct text_reader *reader, int flags, attach_fn *attach, const char *action)
{
    struct host_and_port parts;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    split_address(reader->address, &parts);
    int error = getaddrinfo(parts.host, parts.port, &hints, &addresses);
    const char *fault = error != 0 ? gai_strerror(error) : "no address";
    int fd = -1;
    for (const struct addrinfo *each = addresses; each && fd < 0; each = each->ai_next) {
        fd = socket(each->ai_family, each->ai_socktype | SOCK_CLOEXEC | flags, each->ai_protocol);
        if (fd >= 0 && attach(fd, each)) {
            break;
        }
        fault = strerrordesc_np(errno);
        if (fd >= 0) {
            close(fd);
            fd = -1;
        }
    }
    if (addresses) {
        freeaddrinfo(addresses);
    }
    if (fd < 0) {
        weir_job_fail(reader->endpoint.job, WEIR_FAILED, "cannot %s %s: %s", action,
                      reader->address, fault);
    }
    return fd;
}

/* Takes the descriptor. */
static struct input *start_connection(struct text_reader *reader, size_t split, int fd,
                                      const char *name)
{
    struct input *input = reader->inputs[split] = input_new(reader, name);
    if (!input) {
        close(fd);
        return NULL;
    }
    weir_set_split_name(reader->endpoint.stream, split, name);
    reader->connection_count++;
    input->cutter.feed.fd = fd;
    input->expendable = reader->listener >= 0;
    return input_start(input, 1, LARGEST_CHUNK) ? input : NULL;
}

static bool make_place_for(struct text_reader *reader, size_t split)
{
    if (split < reader->input_count) {
        return true;
    }
    struct input **inputs = realloc(reader->inputs, 2 * split * sizeof *inputs);
    if (!inputs) {
        job_out_of_memory(reader->endpoint.job);
        return false;
    }
    memset(inputs + reader->input_count, 0, (2 * split - reader->input_count) * sizeof *inputs);
    reader->inputs = inputs;
    reader->input_count = 2 * split;
    return true;
}

static void admit(struct text_reader *reader, weir_context *context, int fd,
                  const struct sockaddr *peer, socklen_t peer_size)
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[NI_MAXSERV] = "";
    char name[sizeof host + sizeof port];
    (void)getnameinfo(peer, peer_size, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(name, sizeof name, "%s:%s", host, port);
    size_t split = weir_add_split(context);
    if (split == SIZE_MAX) {
        weir_rejection refusal = {str_of(name), 1, str_of("too many connections"), str_of("")};
        weir_reject(context, &refusal);
    }
    if (split == SIZE_MAX || !make_place_for(reader, split)) {
        close(fd);
        return;
    }
    start_connection(reader, split, fd, name);
}

/* The lowest free descriptor is always the next, so connections that stay off the highest leave the
 * job enough for its checkpoints and outputs. */
static bool has_room(const struct text_reader *reader)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    int next = fcntl(reader->listener, F_DUPFD_CLOEXEC, 0);
    if (next < 0) {
        return false;
    }
    close(next);
    size_t spare = shorter(SPARE_DESCRIPTORS, limit.rlim_cur / 4);
    return reader->connection_count == 0 ||
           (reader->connection_count < MOST_CONNECTIONS && (size_t)next + spare < limit.rlim_cur);
}

/* Returns 0 if it took a client, EAGAIN if there is none, and EMFILE if there is no room for it. */
static int accept_one(struct text_reader *reader, weir_context *context)
{
    if (!has_room(reader)) {
        struct pollfd client = {.fd = reader->listener, .events = POLLIN};
        return poll(&client, 1, 0) == 0 ? EAGAIN : EMFILE;
    }
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int fd = accept4(reader->listener, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
    if (fd < 0) {
        return errno;
    }
    admit(reader, context, fd, (struct sockaddr *)&peer, size);
    return 0;
}

static void tell_of_waiting(struct text_reader *reader, weir_time now)
{
    if (now >= reader->next_notice) {
        reader->next_notice = weir_after(now, NOTICE_INTERVAL);
        endpoint_notify(&reader->endpoint,
                        "port %u has %zu connections, the most that %s: further clients wait until "
                        "some leave, and their rows may then be late",
                        reader->port, reader->connection_count,
                        reader->connection_count < MOST_CONNECTIONS ? "ulimit -n allows"
                                                                    : "a listener takes");
    }
}

/* A drain still takes the clients that were waiting, of which there can be only so many. */
static weir_read_result accept_connections(struct text_reader *reader, weir_context *context)
{
    bool draining = weir_draining(context);
    int error = 0;
    for (int count = 0; count < SOMAXCONN && error == 0; count++) {
        error = accept_one(reader, context);
        reader->accepted_in_drain += draining && error == 0;
    }
    if (error == EMFILE && !draining) {
        tell_of_waiting(reader, weir_now(context));
    }
    /* A drained split stays as it was, so even at its end this one must not hold time back. */
    weir_produce_idle(context);
    if (draining && (error == EAGAIN || reader->accepted_in_drain > SOMAXCONN)) {
        return WEIR_READ_END;
    }
    /* While there is no room, clients wait in the backlog until another has left. */
    if (error == EAGAIN) {
        weir_wake_on_readable(context, reader->listener);
    } else {
        weir_wake_after(context, ACCEPT_RETRY);
    }
    return WEIR_READ_WAIT;
}

static weir_read_result read_socket(weir_context *context, size_t split, void *user)
{
    struct text_reader *reader = user;
    if (reader->listener >= 0 && split == ACCEPTOR) {
        return accept_connections(reader, context);
    }
    bool started = split < reader->input_count && reader->inputs[split];
    weir_read_result result = started ? input_read(reader->inputs[split], context) : WEIR_READ_END;
    if (started && result == WEIR_READ_END) {
        input_free(reader->inputs[split]);
        reader->inputs[split] = NULL;
        reader->connection_count--;
    }
    return result;
}

static void start_socket(struct endpoint *endpoint)
{
    struct text_reader *reader = (struct text_reader *)endpoint;
    reader_prepare(reader);
    if (reader->listener < 0 && !weir_checkpoint_stat(endpoint->job, WEIR_CHECKPOINT_FINISHED)) {
        int fd = open_socket(reader, 0, attach_by_connecting, "connect to");
        if (fd >= 0) {
            start_connection(reader, 0, fd, reader->address);
        }
    }
}

static struct text_reader *socket_reader_new(weir_job *job, const weir_type *type,
                                             const char *address)
{
    struct text_reader *reader = reader_new(job, type, start_socket);
    struct host_and_port parts;
    if (!reader) {
        return NULL;
    }
    if (!address || !split_address(address, &parts)) {
        weir_job_fail(job, WEIR_INVALID, "\"%s\" is not an address such as 9000 or localhost:9000",
                      excerpt_of(str_of(address ? address : "")).text);
        return NULL;
    }
    reader->live = true;
    reader->address = weir_job_strdup(job, address);
    weir_set_name(reader_connect(reader, type, 1, read_socket), address);
    return weir_job_status(job) == WEIR_OK ? reader : NULL;
}

weir_stream *weir_from_socket(weir_job *job, const weir_type *type, const char *address)
{
    struct text_reader *reader = socket_reader_new(job, type, address);
    return reader ? reader->endpoint.stream : NULL;
}

weir_stream *weir_from_listener(weir_job *job, const weir_type *type, const char *address)
{
    struct text_reader *reader = socket_reader_new(job, type, address);
    if (!reader) {
        return NULL;
    }
    reader->listener = open_socket(reader, SOCK_NONBLOCK, attach_by_listening, "listen on");
    if (reader->listener < 0) {
        return NULL;
    }
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    char port[NI_MAXSERV];
    if (getsockname(reader->listener, (struct sockaddr *)&own, &size) == 0 &&
        getnameinfo((struct sockaddr *)&own, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) ==
            0) {
        reader->port = (unsigned)strtoul(port, NULL, 10);
    }
    weir_set_split_name(reader->endpoint.stream, ACCEPTOR, "listener");
    weir_allow_idle(reader->endpoint.stream);
    weir_add_identity(reader->endpoint.stream, "listens");
    return reader->endpoint.stream;
}
