#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include <weir/base.h>

/* Checks the graph, and works out each node's traits, demand and parallelism. */
bool plan_graph(weir_job *job);

/* Turns the planned graph into the job's tasks and channels. */
bool plan_layout(weir_job *job);

/* Fills in the job's weir_plan, and numbers its nodes and tasks. */
bool plan_show(weir_job *job);

#endif
