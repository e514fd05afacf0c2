// One index cannot be interrupted, so a step with an endless loop can keep a device from everyone else.
#pragma once

#include "daemon/graph/task.h"

// Notes that a task is with a device and will take a while, and that it no longer is.
void watchdog_add(struct task *task);
void watchdog_remove(struct task *task);
