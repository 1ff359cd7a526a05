/* Weir: parallel event-time dataflow. This is every header but weir/kafka.h. */
#ifndef WEIR_WEIR_H
#define WEIR_WEIR_H

#include <weir/arena.h>
#include <weir/checkpoint.h>
#include <weir/context.h>
#include <weir/driver.h>
#include <weir/formats.h>
#include <weir/input.h>
#include <weir/job.h>
#include <weir/join.h>
#include <weir/messages.h>
#include <weir/plan.h>
#include <weir/process.h>
#include <weir/recorder.h>
#include <weir/sink.h>
#include <weir/source.h>
#include <weir/stats.h>
#include <weir/stream.h>
#include <weir/text.h>
#include <weir/time.h>
#include <weir/trace.h>
#include <weir/transform.h>
#include <weir/type.h>
#include <weir/window.h>

#endif
