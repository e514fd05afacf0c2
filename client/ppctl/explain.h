// Shows what pp_job_explanation says of a job.
#pragma once

#include <json.h>

void explain_as_text(json_object *explanation);

// For Graphviz.
void explain_as_dot(json_object *explanation);
