#include "daemon/jit/binary.h"

#include "daemon/jit/compile.h"

#include <string.h>

enum { MAX_COMPILERS = 4 };

static struct binary *binary_of(struct errand *errand) {
    return CONTAINER_OF(errand, struct binary, errand);
}

static void drop_translations(struct binary *binary) {
    while (binary->translation_count) {
        struct translation *translation = &binary->translations[--binary->translation_count];
        g_free(translation->digest);
        g_bytes_unref(translation->source);
        g_bytes_unref(translation->image);
    }
    g_clear_pointer(&binary->entries, g_strfreev);
}

static void free_binary(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    binary->foundry->count--;
    drop_translations(binary);
    error_done(&binary->error);
    g_free(binary->key);
    g_free(binary);
}

static void unload(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    binary->device->backend->unload(binary->device, binary->handle);
}

static struct errands *loader_of(struct binary *binary) {
    return &binary->foundry->loaders[binary->device->number];
}

static void discard(struct binary *binary) {
    if (binary->handle)
        errand_start(loader_of(binary), &binary->errand, unload, free_binary);
    else
        free_binary(&binary->errand);
}

// A failed binary leaves the table at once, so that the next request tries afresh.
static void unlist(struct binary *binary) {
    if (g_hash_table_lookup(binary->foundry->binaries, binary->key) == binary)
        g_hash_table_remove(binary->foundry->binaries, binary->key);
}

void binary_unref(struct binary *binary) {
    if (--binary->references)
        return;
    unlist(binary);
    binary->abandoned = true;
    if (!binary->building)
        discard(binary);
}

static void look_up(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    struct foundry *foundry = binary->foundry;
    for (int i = 0; i < binary->translation_count; i++) {
        struct translation *translation = &binary->translations[i];
        translation->image = cache_read(foundry->cache, translation->digest);
        if (foundry->keeps_source)
            cache_annotate(foundry->cache, translation->digest, translation->suffix, translation->source);
    }
}

static void compile_missing(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    struct foundry *foundry = binary->foundry;
    for (int i = 0; i < binary->translation_count && !binary->abandoned; i++) {
        struct translation *translation = &binary->translations[i];
        if (translation->image)
            continue;
        if (compile(translation->compiler, translation->source, foundry->compile_seconds, &binary->abandoned,
                    &translation->image, &binary->error) < 0)
            return;
        cache_write(foundry->cache, translation->digest, translation->image);
    }
}

static void load(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    if (!binary->abandoned)
        binary->device->backend->load(binary->device, binary->translations[0].image, binary->entries,
                                      &binary->handle, &binary->error);
}

static bool is_compiled(const struct binary *binary) {
    return binary->translations[0].image && binary->translations[binary->translation_count - 1].image;
}

static void proceed(struct errand *errand) {
    struct binary *binary = binary_of(errand);
    if (binary->abandoned) {
        discard(binary);
    } else if (binary->handle || binary->error.code) {
        binary->building = false;
        drop_translations(binary);
        if (binary->error.code)
            unlist(binary);
        binary->references++;
        binary->foundry->finished(binary);
        binary_unref(binary);
    } else if (is_compiled(binary)) {
        errand_start(loader_of(binary), errand, load, proceed);
    } else {
        errand_start(&binary->foundry->compilers, errand, compile_missing, proceed);
    }
}

static char *digest_of(const struct compiler *compiler, const struct code *code) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)compiler->identity, strlen(compiler->identity) + 1);
    g_checksum_update(checksum, (const uint8_t *)code->source, code->source_size);
    return g_strdup(g_checksum_get_string(checksum));
}

static void add_translation(struct binary *binary, const struct compiler *compiler, const struct code *code,
                            char *digest) {
    binary->translations[binary->translation_count++] = (struct translation){
        .compiler = compiler,
        .suffix = code->target == TARGET_CUDA ? ".cu" : ".c",
        .digest = digest,
        .source = g_bytes_new(code->source, code->source_size),
    };
}

struct binary *binary_get(struct foundry *foundry, struct device *device, const struct code *code,
                          const struct code *rehearsal, const struct compiler *rehearsal_compiler) {
    g_autofree char *digest = digest_of(&device->compiler, code);
    g_autofree char *key = g_strconcat(digest, device->name, NULL);
    struct binary *binary = g_hash_table_lookup(foundry->binaries, key);
    if (binary) {
        binary->references++;
        return binary;
    }
    binary = g_new(struct binary, 1);
    *binary = (struct binary){.foundry = foundry,
                              .device = device,
                              .key = g_steal_pointer(&key),
                              .references = 1,
                              .building = true,
                              .entries = g_new0(char *, code->entry_count + 1)};
    for (int i = 0; i < code->entry_count; i++)
        binary->entries[i] = g_strdup(code->entries[i]);
    add_translation(binary, &device->compiler, code, g_steal_pointer(&digest));
    if (rehearsal)
        add_translation(binary, rehearsal_compiler, rehearsal, digest_of(rehearsal_compiler, rehearsal));
    foundry->count++;
    g_hash_table_insert(foundry->binaries, binary->key, binary);
    errand_start(&foundry->lookups, &binary->errand, look_up, proceed);
    return binary;
}

int foundry_init(struct foundry *foundry, uv_loop_t *loop, const struct jit_settings *settings,
                 struct error *error) {
    int status = cache_open(settings->cache_directory, settings->cache_size, &foundry->cache, error);
    if (status < 0)
        return status;
    foundry->compile_seconds = settings->compile_seconds;
    foundry->keeps_source = g_getenv("PPD_KEEP_SOURCE");
    foundry->binaries = g_hash_table_new(g_str_hash, g_str_equal);
    foundry->lookups = (struct errands){loop, .limit = 1};
    foundry->compilers = (struct errands){loop, .limit = MAX_COMPILERS};
    for (int i = 0; i < MAX_DEVICES; i++)
        foundry->loaders[i] = (struct errands){loop, .limit = 1};
    return 0;
}

void foundry_done(struct foundry *foundry) {
    while (foundry->count)
        uv_run(foundry->lookups.loop, UV_RUN_ONCE);
    g_hash_table_unref(foundry->binaries);
    cache_close(foundry->cache);
}
