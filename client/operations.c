// One-line calls of the standard library.
#include "client/client.h"

#include <string.h>

// An array, or a value of `type`, or with neither the result, whose type is `type`.
struct operand {
    const char *name;
    pp_array *array;
    const char *type;
    const void *value;
    void *result;
};

static int finish(pp_job *job, const struct operand *last) {
    size_t size;
    if (!last->result)
        return pp_job_wait(job, PP_FOREVER);
    int status = size_of_type(last->type, &size);
    return status < 0 ? status : pp_job_result(job, last->name, last->result, size);
}

// The first operand is an array. `op` may be NULL.
static int operate(const char *operation, const char *op, const struct operand *operands, size_t count) {
    char entry[256];
    if (op && strlen(op) > sizeof entry / 2)
        return FAIL(PP_EINVAL, "'%.20s...' is not an operator", op);
    if (op)
        stpcpy(stpcpy(stpcpy(stpcpy(entry, operation), "<"), op), ">");
    pp_call *call = NULL;
    pp_job *job = NULL;
    int status = pp_call_new(client_of(operands->array), NULL, op ? entry : operation, &call);
    for (const struct operand *o = operands; status == 0 && o < operands + count; o++)
        status = o->array ? pp_call_set_array(call, o->name, o->array)
                          : pp_call_set_value(call, o->name, o->type, o->value);
    if (status == 0)
        status = pp_call_launch(call, &job);
    if (status == 0)
        status = finish(job, &operands[count - 1]);
    pp_job_free(job);
    pp_call_free(call);
    return status;
}

#define OPERATE(operation, op, ...)                         \
    operate(operation, op, (struct operand[]){__VA_ARGS__}, \
            sizeof((struct operand[]){__VA_ARGS__}) / sizeof(struct operand))

int pp_fill(pp_array *x, const void *value) {
    return OPERATE("fill", NULL, {"x", x}, {"value", NULL, pp_array_type(x), value});
}

int pp_fill_sequence(pp_array *x, const void *first) {
    return OPERATE("fill_sequence", NULL, {"x", x}, {"first", NULL, pp_array_type(x), first});
}

int pp_fill_selected(pp_array *x, pp_array *indices, const void *value) {
    return OPERATE("fill_selected", NULL, {"x", x}, {"indices", indices},
                   {"value", NULL, pp_array_type(x), value});
}

int pp_scatter(pp_array *x, pp_array *indices, pp_array *values) {
    return OPERATE("scatter", NULL, {"x", x}, {"indices", indices}, {"values", values});
}

int pp_count(pp_array *x, const void *value, int64_t *n) {
    return OPERATE("count", NULL, {"x", x}, {"value", NULL, pp_array_type(x), value},
                   {"n", NULL, PP_I64, .result = n});
}

int pp_reduce(pp_array *x, const char *op, const char *type, void *result) {
    return OPERATE("reduce", op, {"x", x}, {"result", NULL, type, .result = result});
}

int pp_exclusive_scan(pp_array *x, const char *op, pp_array *y) {
    return OPERATE("exclusive_scan", op, {"x", x}, {"y", y});
}

int pp_inclusive_scan(pp_array *x, const char *op, pp_array *y) {
    return OPERATE("inclusive_scan", op, {"x", x}, {"y", y});
}

int pp_identity(pp_client *client, const char *op, const char *type, void *value) {
    SCOPED_REQUEST request = {0};
    int status = client_ask(client, &(struct message){VERB_IDENTITY, .op = op, .type = type}, &request);
    if (status == 0 && value)
        memcpy(value, request.reply.data.data, request.reply.data.size);
    return status;
}
