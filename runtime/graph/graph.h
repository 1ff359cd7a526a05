/* The job graph. A node is an operator as the user configured it; a stream is a view of the outputs
 * of one or more nodes. Nodes are made after their inputs, so the job's list is in flow order. */
#ifndef RUNTIME_GRAPH_H
#define RUNTIME_GRAPH_H

#include <weir/checkpoint.h>
#include <weir/stats.h>
#include <weir/stream.h>

#include "runtime/state/key.h"

/* A node's outputs: the main one, one for each weir_side_kind, then the user's own sides. */
enum {
    PORT_MAIN,
    PORT_FIRST_SIDE,
    PORT_FIRST_USER = PORT_FIRST_SIDE + WEIR_RIGHT_UNMATCHED + 1,
    PORT_COUNT = PORT_FIRST_USER + WEIR_MAX_SIDES,
};

#define SIDE_PORT(kind) ((unsigned)PORT_FIRST_SIDE + (unsigned)(kind))

/* For messages: "WEIR_LATE". */
const char *side_constant(weir_side_kind kind);

/* What the planner knows of a stream. It flows downstream. */
struct traits {
    bool timed;
    bool replayed;      /* Its stamps follow the replay schedule. */
    bool may_be_behind; /* A record can be older than the watermark before it. */
    bool may_idle;
    bool stalls;        /* Live, and nothing ever raises its watermark. */
    bool repeats;       /* Has early or late firings, which supersede one another. */
    bool windowed;      /* Has window results, whose times can equal the watermark before them. */
    bool gridded;       /* Has only results of tumbling or sliding windows. */
    int64_t resolution; /* Every time is a multiple of this. */
};

/* What a node needs of the sources above it. It flows upstream. */
struct demand {
    int64_t tick; /* How often a watermark that follows the clock should move. 0: none is used. */
    int64_t lead; /* How far a replayed split may run ahead of the slowest. 0: any distance. */
    bool stamps;  /* On every record, not only on those that are behind their watermark. */
    bool ties;    /* A record exactly at its watermark counts as behind. */
    bool waits;   /* Every replayed record is held until the slowest split reaches it. */
};

struct port {
    const struct schema *schema; /* NULL if there is no such output, or its type is still open. */
    struct traits traits;
    bool taken;
};

struct tap {
    struct node *node;
    unsigned port;
};

struct weir_stream {
    weir_job *job;
    const struct tap *taps; /* More than one in a union. */
    size_t tap_count;
    const struct key_layout *key;
    bool rebalanced;
};

struct node_class {
    const char *name;
    size_t size; /* Of the operator's own struct, which begins with a struct node. */
    const struct stage_class *stage;

    /* Runs in each task that feeds the node and writes to its channels. If NULL, whole records are
     * sent, or the node is fused into the task that feeds it. */
    const struct stage_class *sender;

    bool keyed;     /* Its inputs are shuffled by key. Unkeyed inputs go to a single task. */
    bool has_hooks; /* It calls user code, so weir_on_open and the like apply. */
    bool has_sides; /* It takes weir_add_side. */
    bool regroups;  /* Its main outputs are new records, so demands on them stop here. */

    /* Each of these is optional. To refuse the job, it calls node_refuse. */
    void (*seal)(struct node *node);    /* Fixes the main output's type, before its first use. */
    void (*plan)(struct node *node);    /* Checks `input`; sets the ports' traits and `demand`. */
    void (*prepare)(struct node *node); /* The graph is accepted and `demand` is complete. */
    bool (*resume)(struct node *node);  /* Looks over `saved`, and returns whether it will do. */
    void (*show)(const struct node *node, weir_plan_operator *shown);
};

struct node {
    const struct node_class *class;
    weir_job *job;
    struct node *next, *previous;
    const char *label;
    const char *name; /* The user's, or NULL. */

    const weir_stream *inputs[2];
    size_t input_count;
    struct port ports[PORT_COUNT];
    bool sealed;

    size_t parallelism; /* 0 until the user or the planner chooses. */
    size_t split_count; /* In a node without inputs. */
    bool serial;        /* Must run as one task. */
    bool blocking;
    bool background; /* Runs only when nothing else can. */

    void *user;
    weir_task_fn *on_open, *on_close, *on_lull;
    weir_save_fn *on_save;
    weir_observer_fn *observe;
    void *observer;

    _Atomic size_t charged; /* Its share of the memory that counts towards a limit. */

    /* For checkpoints. */
    struct description *descriptions;
    const char *cannot_checkpoint; /* Why not, or NULL. */
    size_t saved_as;               /* Its number in them. */
    struct saved_node *saved;      /* NULL unless the job resumes. */

    /* Set by the planner. */
    size_t number;            /* In the weir_plan. */
    size_t first_split;       /* A source's splits have numbers in the job from here on. */
    struct traits input;      /* Of all inputs together. Each port starts as a copy. */
    struct demand demand;     /* Its own, and then also what passes through from below. */
    struct demand downstream; /* Of the consumers of its outputs. */
    const struct node *group; /* The same for all nodes that streams connect. */
    struct stage **stages;    /* One per task. */
    struct stage *senders;    /* Linked through next_sender. */
};

/* Builders return NULL, and do nothing, once the job has an error. */

/* Whether the graph may still be changed. Refuses the job if it has started. */
bool graph_is_open(weir_job *job, const char *call);

void *node_new(weir_job *job, const struct node_class *class);

/* A new node whose first input is `input`. */
void *node_after(weir_stream *input, const struct node_class *class);
bool node_add_input(struct node *node, weir_stream *input);

/* Gives an output a copy of the user's type. */
bool node_set_type(struct node *node, unsigned port, const weir_type *type);
weir_stream *node_stream(struct node *node, unsigned port);

/* The node that a setter named `call` applies to, which must be of `class` unless that is NULL. */
void *node_of(weir_stream *stream, const struct node_class *class, const char *call);

/* The same for a hook, which needs a node that calls user code. */
struct node *node_with_hooks(weir_stream *stream, const char *call);

/* Refuses the job, with the node's label before the message. Returns false. */
bool node_refuse(struct node *node, const char *format, ...) WEIR_PRINTF(2);

/* Notes a setting that a checkpoint must agree with. */
void node_describe(struct node *node, const char *format, ...) WEIR_PRINTF(2);

/* Refuses the job if the callback is NULL. */
#define NODE_NEEDS(node, callback) ((callback) || node_refuse(node, "its callback is NULL"))

/* Refuses a duration that is below `least` or has saturated. */
bool node_check_duration(struct node *node, const char *what, weir_duration duration,
                         int64_t least);

/* Refuses a size and a slide that are not positive, or that overlap too much. */
bool node_check_grid(struct node *node, weir_duration size, weir_duration slide);

/* For an operator that works in event time: refuses an input that cannot drive it, and demands
 * watermarks. `span` is the stretch of event time in which its state turns over. */
bool node_use_event_time(struct node *node, int64_t span);

/* Refuses the job if records can be late and nothing takes them from `side`. */
bool node_check_late(struct node *node, weir_side_kind side, bool possible);

/* Refuses an input with early or late firings, which would be counted more than once. */
bool node_check_no_repeats(struct node *node);

/* Wakes the tasks of a node, or of NULL, if the job has started. Safe in any thread or signal
 * handler. */
void node_wake(const struct node *node);

static inline const struct schema *stream_schema(const weir_stream *stream)
{
    return stream->taps[0].node->ports[stream->taps[0].port].schema;
}

static inline const struct schema *node_input_schema(const struct node *node, size_t input)
{
    return stream_schema(node->inputs[input]);
}

/* In a job that has started. The tasks of a union are numbered through its streams in turn. NULL if
 * there is no such task. */
const struct stage *stream_stage(const weir_stream *stream, size_t task);

/* Fixes the stream's type. Returns false if the job has an error. */
bool stream_seal(weir_stream *stream);

#endif
