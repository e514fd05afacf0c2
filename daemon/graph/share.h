// Shares of a GPU, between users and between one user's priorities. The CPU's pool sees to its own.
//
// A GPU divides itself among the operations that it has. So each user may have only enough long ones there to
// fill an equal part of it, and the rest are held back, the highest priority first. Short ones never are.
#pragma once

#include "daemon/graph/task.h"

// Whether a task that has been prepared may go on. If not, it is resumed with task_admit.
bool share_enter(struct task *task);
void share_leave(struct task *task); // held or not
void share_forget(struct job *job);  // once it has no tasks

// On each tick: lets some through that have waited long, as what they wait for may never end.
void shares_age(struct lane *lane);
