// A job's account of what it ran, where, and what it fused, as JSON. docs/graphs.md describes it.
#pragma once

#include "daemon/graph/task.h"

struct explanation *explanation_new(void);
void explanation_free(struct explanation *explanation);
const char *explanation_text(struct explanation *explanation);

// Once the task has its edges, with why it is not part of `other`, if that is set; and when it retires.
void explain_task(struct task *task, enum separation why, const struct task *other);
void explain_outcome(const struct task *task);
