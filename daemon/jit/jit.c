// The table of recipes that have been emitted, and the requests that hold or wait for them.
#include "daemon/jit/binary.h"

#include <string.h>

enum {
    MAX_IDLE = 512,            // modules that stay loaded while nobody uses them
    REHEARSED_CAPABILITY = 90, // for $PPD_CHECK_CUDA
    MAX_KEY = 8 + MAX_STAGES * (sizeof(uint64_t) + MAX_PARAMETERS) + MAX_SLOTS,
};

// The used part of a recipe, and the device.
struct key {
    size_t size;
    uint8_t *bytes;
};

struct entry {
    struct key key;
    struct jit *jit;
    struct code *code;
    struct binary *binary, *convoy;
    struct module module;
    struct timing timing;
    int users;
    GList link; // in `idle`
};

struct jit {
    struct foundry foundry;
    GHashTable *entries;
    GQueue idle;               // loaded and unused, oldest first
    struct compiler rehearsal; // if set, it must take the CUDA form of all that is compiled for the CPU
};

static struct key make_key(const struct device *device, const struct recipe *recipe, uint8_t room[MAX_KEY]) {
    uint8_t *end = room;
    *end++ = device->number;
    *end++ = recipe->stage_count;
    *end++ = recipe->flat | recipe->aliased << 1;
    for (const struct stage *stage = recipe->stages; stage < recipe->stages + recipe->stage_count; stage++) {
        const struct function *kernel = stage->kernel;
        end = mempcpy(end, &kernel->serial, sizeof kernel->serial);
        for (int id = kernel->axes; id < kernel->parameter_count; id++)
            *end++ = stage->slots[id];
    }
    for (const struct slot *slot = recipe->slots; slot < recipe->slots + recipe->slot_count; slot++)
        *end++ = slot->own | slot->load << 1 | slot->store << 2;
    return (struct key){end - room, room};
}

static unsigned hash_key(const void *pointer) {
    const struct key *key = pointer;
    unsigned hash = 0;
    for (size_t i = 0; i < key->size; i++)
        hash = hash * 33 + key->bytes[i];
    return hash;
}

static gboolean keys_equal(const void *a, const void *b) {
    const struct key *left = a, *right = b;
    return left->size == right->size && !memcmp(left->bytes, right->bytes, left->size);
}

static struct entry *find(struct jit *jit, const struct key *key) {
    return g_hash_table_lookup(jit->entries, key);
}

static void unlist(struct entry *entry) {
    if (find(entry->jit, &entry->key) == entry)
        g_hash_table_remove(entry->jit->entries, &entry->key);
}

static void entry_free(struct entry *entry) {
    unlist(entry);
    binary_unref(entry->binary);
    g_clear_pointer(&entry->convoy, binary_unref);
    code_free(entry->code);
    g_free(entry->key.bytes);
    g_free(entry);
}

static int entry_new(struct jit *jit, struct device *device, const struct recipe *recipe,
                     const struct key *key, struct entry **entry, struct error *error) {
    struct code *code, *rehearsal = NULL;
    int status = emit_step(recipe, device->backend->target, &code, error);
    if (status < 0)
        return status;
    if (jit->rehearsal.command && code->target == TARGET_CPU &&
        (status = emit_step(recipe, TARGET_CUDA, &rehearsal, error)) < 0) {
        code_free(code);
        return status;
    }
    *entry = g_new(struct entry, 1);
    **entry = (struct entry){
        .key = {key->size, g_memdup2(key->bytes, key->size)},
        .jit = jit,
        .code = code,
        .binary = binary_get(&jit->foundry, device, code, rehearsal, &jit->rehearsal),
        .module.code = code,
        .link.data = *entry,
    };
    g_hash_table_insert(jit->entries, &(*entry)->key, *entry);
    g_clear_pointer(&rehearsal, code_free);
    return 0;
}

static bool has_failed(const struct entry *entry) {
    return !entry->binary->building && entry->binary->error.code;
}

// Nobody waits for it: steps are launched one by one until it is there, and if it fails.
static void look_after_convoy(struct entry *entry) {
    if (entry->convoy) {
        entry->module.convoy = entry->convoy->building ? NULL : entry->convoy->handle;
        return;
    }
    g_autofree char *source = g_strconcat("#define CONVOY\n", entry->code->source, NULL);
    g_autofree char *name = g_strconcat(entry->code->entries[0], "_convoy", NULL);
    struct code code = {TARGET_CUDA, source, strlen(source), (const char *[]){name}, 1};
    entry->convoy = binary_get(&entry->jit->foundry, entry->binary->device, &code, NULL, NULL);
}

static void grant(struct jit_request *request, struct entry *entry) {
    if (entry->module.wants_convoy)
        look_after_convoy(entry);
    entry->module.handle = entry->binary->handle;
    request->module = &entry->module;
    request->timing = &entry->timing;
}

int jit_acquire(struct jit *jit, struct device *device, const struct recipe *recipe,
                struct jit_request *request, struct error *error) {
    uint8_t room[MAX_KEY];
    struct key key = make_key(device, recipe, room);
    struct entry *entry = find(jit, &key);
    request->state = NULL;
    if (!entry || has_failed(entry)) {
        if (entry)
            unlist(entry);
        int status = entry_new(jit, device, recipe, &key, &entry, error);
        if (status < 0)
            return status;
    } else if (!entry->users) {
        g_queue_unlink(&jit->idle, &entry->link);
    }
    entry->users++;
    request->state = entry;
    request->link = (GList){0};
    if (!entry->binary->building) {
        grant(request, entry);
        return JIT_READY;
    }
    request->link.data = request;
    g_queue_push_tail_link(&entry->binary->waiters, &request->link);
    return JIT_PENDING;
}

void jit_release(struct jit *jit, struct jit_request *request) {
    struct entry *entry = g_steal_pointer(&request->state);
    if (!entry)
        return;
    if (request->link.data)
        g_queue_unlink(&entry->binary->waiters, &request->link);
    if (--entry->users)
        return;
    if (entry->binary->building || has_failed(entry)) {
        entry_free(entry);
        return;
    }
    g_queue_push_tail_link(&jit->idle, &entry->link);
    if (jit->idle.length > MAX_IDLE)
        entry_free(g_queue_pop_head_link(&jit->idle)->data);
}

static void answer_waiters(struct binary *binary) {
    for (GList *link; (link = g_queue_pop_head_link(&binary->waiters));) {
        struct jit_request *request = g_steal_pointer(&link->data);
        struct entry *entry = request->state;
        if (binary->error.code)
            jit_release(entry->jit, request);
        else
            grant(request, entry);
        request->ready(request, binary->error.code ? &binary->error : NULL);
    }
}

const struct timing *jit_timing(struct jit *jit, const struct device *device, const struct recipe *recipe) {
    uint8_t room[MAX_KEY];
    struct key key = make_key(device, recipe, room);
    const struct entry *entry = find(jit, &key);
    return entry && !entry->binary->building && entry->binary->handle ? &entry->timing : NULL;
}

int jit_new(uv_loop_t *loop, const struct jit_settings *settings, struct jit **jit, struct error *error) {
    g_autofree struct jit *made = g_new0(struct jit, 1);
    int status =
        g_getenv("PPD_CHECK_CUDA") ? cuda_compiler(REHEARSED_CAPABILITY, &made->rehearsal, error) : 0;
    if (status < 0 || (status = foundry_init(&made->foundry, loop, settings, error)) < 0) {
        compiler_done(&made->rehearsal);
        return status;
    }
    // GLib works this out once, behind a lock that ThreadSanitizer cannot see; so before any compiler's
    // thread asks.
    (void)g_get_tmp_dir();
    made->foundry.finished = answer_waiters;
    made->entries = g_hash_table_new(hash_key, keys_equal);
    *jit = g_steal_pointer(&made);
    return 0;
}

void jit_free(struct jit *jit) {
    while (jit->idle.length)
        entry_free(g_queue_pop_head_link(&jit->idle)->data);
    foundry_done(&jit->foundry);
    g_hash_table_unref(jit->entries);
    compiler_done(&jit->rehearsal);
    g_free(jit);
}
