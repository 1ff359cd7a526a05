/* The task that asks for checkpoints and writes them. It blocks, so it has a thread of its own, and
 * the other tasks go on meanwhile. */
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/job.h"

/* A file's pieces are the shelf's header, the preamble, each task's archive, and the checksum. */
enum { PREAMBLE_PIECE = 1, FIRST_TASK_PIECE, OTHER_PIECES };

struct writer {
    struct stage stage;
    enum { RESTING, COLLECTING, WRITING } state;
    weir_time due;
    bool is_last; /* The latest checkpoint is of finished tasks alone. */
    struct archive preamble;
    weir_str *pieces;
};

static struct checkpoints *checkpoints_of(const struct writer *writer)
{
    return (struct checkpoints *)writer->stage.node;
}

static struct task *next_participant(struct task *task)
{
    while (task && !node_takes_part(task->head->node)) {
        task = task->next;
    }
    return task;
}

/* Runs with `task` as each one that takes part. */
#define FOR_EACH_TASK(writer)                                                               \
    for (struct task *task = next_participant((writer)->stage.node->job->first_task); task; \
         task = next_participant(task->next))

static void open_writer(struct stage *stage)
{
    struct writer *writer = (struct writer *)stage;
    size_t pieces = OTHER_PIECES;
    FOR_EACH_TASK (writer) {
        pieces++;
    }
    writer->pieces = memory_get(&stage->memory, pieces * sizeof *writer->pieces);
    writer->preamble.memory = &stage->memory;
    writer->due = time_add(stage_now(stage), checkpoints_of(writer)->interval);
    writer->is_last = checkpoints_of(writer)->figures[WEIR_CHECKPOINT_FINISHED];
}

static bool all_have_finished(const struct writer *writer)
{
    FOR_EACH_TASK (writer) {
        if (!atomic_load(&task->snapshots.has_last)) {
            return false;
        }
    }
    return true;
}

/* This and the two steps after it return whether there is more to do at once. */
static bool rest(struct writer *writer)
{
    struct checkpoints *checkpoints = checkpoints_of(writer);
    bool finished = all_have_finished(writer);
    if (writer->is_last) {
        if (finished) {
            stage_emit_mark(&writer->stage, (struct mark){STAMP_LAST, ENDED, WEIR_TIME_MIN});
        }
        return false;
    }
    if (!atomic_exchange(&checkpoints->wanted, false) && !finished &&
        stage_now(&writer->stage) < writer->due) {
        stage_wake_at(&writer->stage, writer->due);
        return false;
    }
    atomic_store(&checkpoints->requested, checkpoints->shelf.highest + 1);
    FOR_EACH_TASK (writer) {
        if (task->inlet_count == 0) {
            task_wake(task);
        }
    }
    writer->state = COLLECTING;
    return true;
}

/* A task may save at the barrier and then finish, so `has_last` is read first: if it is set,
 * `number` has its final value. */
static bool collect(struct writer *writer)
{
    struct checkpoints *checkpoints = checkpoints_of(writer);
    size_t count = FIRST_TASK_PIECE;
    bool all_last = true;
    bool all_ended = true;
    FOR_EACH_TASK (writer) {
        bool has_last = atomic_load(&task->snapshots.has_last);
        bool at_barrier = atomic_load(&task->snapshots.number) == checkpoints->requested;
        if (!has_last && !at_barrier) {
            return false;
        }
        const struct archive *archive =
            at_barrier ? &task->snapshots.latest : &task->snapshots.last;
        writer->pieces[count++] = (weir_str){archive->bytes, archive->size};
        all_last &= !at_barrier;
        all_ended &= !at_barrier && task->head->outgoing.activity == ENDED;
    }
    struct archive *preamble = &writer->preamble;
    preamble->size = 0;
    archive_number(preamble, checkpoints->node.job->hash_seed);
    archive_time(preamble, stage_now(&writer->stage));
    archive_number(preamble, all_ended);
    archive_text(preamble, (weir_str){checkpoints->identity.bytes, checkpoints->identity.size});
    writer->pieces[PREAMBLE_PIECE] = (weir_str){preamble->bytes, preamble->size};
    shelf_begin(&checkpoints->shelf, writer->pieces, count + 1);
    writer->is_last = all_last;
    writer->state = WRITING;
    return true;
}

static bool write_step(struct writer *writer)
{
    struct checkpoints *checkpoints = checkpoints_of(writer);
    if (shelf_step(&checkpoints->shelf)) {
        checkpoints->figures[WEIR_CHECKPOINT_BYTES] = shelf_written_size(&checkpoints->shelf);
        checkpoints->figures[WEIR_CHECKPOINT_LATEST] = checkpoints->shelf.latest;
        job_announce(checkpoints->node.job, WEIR_JOB_CHECKPOINTED);
        writer->due = time_add(stage_now(&writer->stage), checkpoints->interval);
        writer->state = RESTING;
    }
    return true;
}

static bool poll_writer(struct stage *stage)
{
    struct writer *writer = (struct writer *)stage;
    return writer->state == RESTING      ? rest(writer)
           : writer->state == COLLECTING ? collect(writer)
                                         : write_step(writer);
}

static const struct stage_class writer_stage = {
    .size = sizeof(struct writer), .open = open_writer, .poll = poll_writer};

static const struct node_class writer_class = {
    .name = "checkpoint writer", .size = sizeof(struct checkpoints), .stage = &writer_stage};

/* ---- The public calls ---- */

void weir_job_set_checkpoints(weir_job *job, const char *directory, weir_duration interval)
{
    if (graph_is_open(job, __func__) && job->first_node) {
        weir_job_fail(job, WEIR_INVALID, "%s: call it once, before building the graph", __func__);
    }
    struct checkpoints *checkpoints = node_new(job, &writer_class);
    if (!checkpoints || !node_check_duration(&checkpoints->node, "interval", interval, 1)) {
        return;
    }
    checkpoints->node.blocking = checkpoints->node.background = true;
    checkpoints->interval = interval.nanoseconds;
    checkpoints->saved_clock = WEIR_TIME_MIN;
    shelf_init(&checkpoints->shelf, job, weir_job_strdup(job, directory));
    job->checkpoints = checkpoints;
}

bool weir_job_has_checkpoints(const weir_job *job)
{
    return job && job->checkpoints;
}

void weir_job_request_checkpoint(weir_job *job)
{
    if (weir_job_has_checkpoints(job)) {
        atomic_store(&job->checkpoints->wanted, true);
        node_wake(&job->checkpoints->node);
    }
}

uint64_t weir_checkpoint_stat(const weir_job *job, weir_checkpoint_stat_kind figure)
{
    bool known = weir_job_has_checkpoints(job) && (unsigned)figure <= WEIR_CHECKPOINT_LONGEST_PAUSE;
    return known ? atomic_load(&job->checkpoints->figures[figure]) : 0;
}

const char *weir_checkpoint_notice(const weir_job *job)
{
    return weir_job_has_checkpoints(job) ? job->checkpoints->shelf.notice : "";
}
