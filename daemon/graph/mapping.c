#include "daemon/graph/record.h"
#include "daemon/graph/scheduler.h"

struct mapping {
    struct scheduler *scheduler;
    struct node node;
    struct access access;
    struct claim claim;
    struct lease lease;
    bool leased, ended;
    struct chore chore, notice;
    struct error error;
    void (*ready)(void *data, void *address, const struct error *error);
    void *data;
};

static void notify(struct chore *notice) {
    struct mapping *mapping = CONTAINER_OF(notice, struct mapping, notice);
    mapping->ready(mapping->data, mapping->claim.address, mapping->error.code ? &mapping->error : NULL);
}

static void announce(struct mapping *mapping) {
    mapping->leased = !mapping->error.code;
    chore_post(&mapping->scheduler->notices, &mapping->notice);
}

static void on_leased(struct lease *lease, const struct error *error) {
    struct mapping *mapping = CONTAINER_OF(lease, struct mapping, lease);
    if (error)
        error_set(&mapping->error, error->code, "%s", error->message);
    announce(mapping);
    scheduler_work_and_notify(mapping->scheduler);
}

static void acquire(struct mapping *mapping) {
    if (mapping->claim.use & USE_OVERWRITE)
        record_of(mapping->claim.buffer)->regret = 0; // a GPU would have needed the new bytes anyway
    int status = taint_settle(&mapping->claim, &mapping->error);
    if (status == 0)
        status = lease_begin(mapping->scheduler->memory, &mapping->lease, &mapping->error);
    if (status == LEASE_PENDING)
        mapping->leased = true;
    else
        announce(mapping);
}

// One that ends while it waits keeps its place until its turn comes.
static void take_turn(struct chore *chore) {
    struct mapping *mapping = CONTAINER_OF(chore, struct mapping, chore);
    if (mapping->node.waiting)
        return;
    if (!mapping->ended) {
        acquire(mapping);
        return;
    }
    node_retire(&mapping->node);
    buffer_unref(mapping->claim.buffer);
    error_done(&mapping->error);
    g_free(mapping);
}

static void wake(struct node *node) {
    struct mapping *mapping = CONTAINER_OF(node, struct mapping, node);
    chore_post(&mapping->scheduler->chores, &mapping->chore);
}

struct mapping *mapping_begin(struct scheduler *scheduler, struct account *account, const struct view *view,
                              enum use use,
                              void (*ready)(void *data, void *address, const struct error *error),
                              void *data) {
    struct mapping *mapping = g_new(struct mapping, 1);
    *mapping = (struct mapping){
        scheduler,
        .node = {.refuses = true, .wake = wake},
        .claim = {buffer_ref(view->buffer), view->offset, view_size(view), use},
        .lease = {scheduler->devices->list[0], account, &mapping->claim, 1, .for_client = true,
                  .ready = on_leased},
        .chore = {take_turn},
        .notice = {notify},
        .ready = ready,
        .data = data,
    };
    struct ledger *ledger = &record_of(view->buffer)->ledger;
    size_t lo = view->offset, hi = lo + mapping->claim.size;
    if (ledger_refuses(ledger, lo, hi, use & USE_OVERWRITE)) {
        error_set(&mapping->error, PP_EBUSY,
                  "the array is mapped already, and one of the two is for writing");
        announce(mapping);
    } else {
        node_access(&mapping->node, ledger, &mapping->access, lo, hi, use & USE_OVERWRITE);
        wake(&mapping->node);
    }
    scheduler_work(scheduler);
    return mapping;
}

void mapping_end(struct mapping *mapping) {
    struct scheduler *scheduler = mapping->scheduler;
    mapping->ended = true;
    mapping->node.refuses = false;
    chore_withdraw(&mapping->notice);
    wake(&mapping->node);
    if (mapping->leased)
        lease_end(scheduler->memory, &mapping->lease);
    scheduler_work(scheduler);
}
