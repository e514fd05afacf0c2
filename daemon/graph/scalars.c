// A graph's arithmetic, assertions and printf, on the host.
#include "daemon/graph/control.h"
#include "daemon/graph/output.h"
#include "kernels/ir/eval.h"
#include "kernels/ir/print.h"

#include <inttypes.h>

static const void *frame_value(const struct variable *variable, void *job) {
    return cell_of(job, variable)->future->bytes;
}

static int64_t frame_length(const struct variable *variable, int dimension, void *job) {
    return cell_of(job, variable)->array.shape[dimension];
}

// A computation keeps its inputs as they were when it was issued.
static const struct operand *input_of(const struct action *action, const struct variable *variable) {
    int k = 0;
    while (action->formula->inputs.list[k] != variable)
        k++;
    return &action->operands[k];
}

static const void *action_value(const struct variable *variable, void *action) {
    return input_of(action, variable)->input->bytes;
}

static int64_t action_length(const struct variable *variable, int dimension, void *action) {
    return input_of(action, variable)->array.shape[dimension];
}

static int part_offset(const struct expr *place, const struct environment *environment, size_t *offset,
                       struct error *error) {
    *offset = 0;
    for (; place->kind == EXPR_PART || place->kind == EXPR_PICK; place = place->operands[0]) {
        const struct type *whole = place->operands[0]->type;
        int64_t index = place->number;
        if (place->kind == EXPR_PICK) {
            int status = eval(place->operands[1], environment, &index, error);
            if (status < 0)
                return status;
            if ((uint64_t)index >= whole->count)
                return error_set(error, PP_EFAULT, "index %" PRId64 " is out of range for length %zu", index,
                                 whole->count);
        }
        *offset += whole->kind == TYPE_STRUCT ? whole->fields[index].offset : index * place->type->size;
    }
    return 0;
}

static int check_assertion(const struct expr *assertion, const struct environment *environment,
                           struct error *error) {
    uint8_t holds;
    int status = eval(assertion->operands[0], environment, &holds, error);
    return status < 0 || holds ? status : error_set(error, PP_EFAULT, "%s", assertion->text);
}

static int print(struct job *job, uint64_t order, const struct expr *call,
                 const struct environment *environment, struct error *error) {
    g_autofree uint64_t *words = g_new(uint64_t, call->count);
    for (int k = 0; k < call->count; k++) {
        int status = eval(call->operands[k], environment, &words[k], error);
        if (status < 0)
            return status;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    print_format(text, call->text, words);
    output_add(&job->output, order, text);
    return 0;
}

static size_t outcome_size(const struct formula *formula) {
    const struct type *type = (formula->place ? place_root(formula->place) : formula->expr)->type;
    return type ? type->size : 0;
}

static int apply(struct job *job, uint64_t order, const struct formula *formula,
                 const struct environment *environment, char *outcome, struct error *error) {
    if (formula->expr->kind == EXPR_ASSERT)
        return check_assertion(formula->expr, environment, error);
    if (formula->expr->kind == EXPR_PRINT)
        return print(job, order, formula->expr, environment, error);
    size_t offset = 0;
    if (formula->place) {
        memcpy(outcome, environment->value(place_root(formula->place)->variable, environment->data),
               outcome_size(formula));
        int status = part_offset(formula->place, environment, &offset, error);
        if (status < 0)
            return status;
    }
    return eval(formula->expr, environment, outcome + offset, error);
}

static int blame(struct job *job, struct error *cause) {
    if (!cause->code)
        return 0;
    int code = site_error(&job->fault, current_site(job), cause->code, cause->message);
    error_done(cause);
    return code;
}

int evaluate_integer(struct job *job, const struct expr *expr, int64_t *value) {
    struct error cause = {0};
    *value = 0;
    if (expr->kind == EXPR_CONSTANT && expr->type == SCALAR_TYPE(I64)) {
        *value = *(const int64_t *)expr->bytes;
        return 0;
    }
    eval(expr, &(struct environment){frame_value, frame_length, job}, value, &cause);
    return blame(job, &cause);
}

int evaluate_offset(struct job *job, const struct expr *place, size_t *offset) {
    struct error cause = {0};
    part_offset(place, &(struct environment){frame_value, frame_length, job}, offset, &cause);
    return blame(job, &cause);
}

static bool can_evaluate(const struct job *job, const struct formula *formula) {
    for (int k = 0; k < formula->inputs.count; k++) {
        const struct future *input = cell_of(job, formula->inputs.list[k])->future;
        if (input && !input->settled)
            return false;
    }
    return true;
}

static struct future *put_off(struct job *job, const struct formula *formula) {
    int count = formula->inputs.count;
    struct action *action = action_new(job, ACTION_COMPUTE, count + 1);
    action->formula = formula;
    for (int k = 0; k < count; k++) {
        const struct cell *cell = cell_of(job, formula->inputs.list[k]);
        if (cell->future)
            action->operands[k].input = future_ref(cell->future);
        else
            memcpy(action->operands[k].array.shape, cell->array.shape, sizeof cell->array.shape);
    }
    struct future *outcome = operand_promise(&action->operands[count], outcome_size(formula));
    action_issue(job, action);
    return outcome;
}

int compute(struct job *job, const struct formula *formula, struct future **value) {
    const struct expr *expr = formula->expr;
    struct future *outcome;
    struct error cause = {0};
    if (expr->kind == EXPR_VARIABLE && formula->inputs.count == 1 && !formula->place) {
        outcome = future_ref(cell_of(job, expr->variable)->future);
    } else if (can_evaluate(job, formula)) {
        outcome = future_new(outcome_size(formula), NULL);
        apply(job, job->issued++, formula, &(struct environment){frame_value, frame_length, job},
              outcome->bytes, &cause);
    } else {
        outcome = put_off(job, formula);
    }
    if (value && !cause.code)
        *value = outcome;
    else
        future_unref(outcome);
    return blame(job, &cause);
}

int run_computation(struct job *job, const struct action *action, struct error *error) {
    SCOPED_ERROR cause = {0};
    struct environment environment = {action_value, action_length, (void *)action};
    if (apply(job, action->order, action->formula, &environment,
              action->operands[action->issue.count - 1].output->bytes, &cause) < 0)
        return site_error(error, action->site, cause.code, cause.message);
    return 0;
}
