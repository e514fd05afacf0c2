// An entry is a file named by its digest. It holds the image, followed by a SHA-256 of the name and the
// image.
#include "daemon/jit/cache.h"

#include "daemon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEAL_SIZE = 32, DIGEST_LENGTH = 64 };

struct cache {
    char *directory;
    size_t limit;
    pthread_mutex_t lock;
    size_t room; // what may still be written before the directory is measured again
};

struct file {
    char *path;
    size_t size;
    int64_t used;
};

int cache_open(const char *directory, size_t limit, struct cache **cache, struct error *error) {
    struct stat status;
    if (g_mkdir_with_parents(directory, 0700) < 0 || stat(directory, &status) < 0)
        return error_set(error, PP_ESYSTEM, "cannot make the cache directory %s: %s", directory,
                         g_strerror(errno));
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(error, PP_EACCES,
                         "the cache directory %s holds code that the daemon runs, so it must belong to the "
                         "daemon's user, and no group or other user may write to it",
                         directory);
    *cache = g_new0(struct cache, 1);
    (*cache)->directory = g_strdup(directory);
    (*cache)->limit = limit;
    pthread_mutex_init(&(*cache)->lock, NULL);
    return 0;
}

void cache_close(struct cache *cache) {
    pthread_mutex_destroy(&cache->lock);
    g_free(cache->directory);
    g_free(cache);
}

static void make_seal(const char *digest, const void *image, size_t size, uint8_t seal[SEAL_SIZE]) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)digest, -1);
    g_checksum_update(checksum, image, size);
    g_checksum_get_digest(checksum, seal, &(size_t){SEAL_SIZE});
}

GBytes *cache_read(struct cache *cache, const char *digest) {
    g_autofree char *path = g_build_filename(cache->directory, digest, NULL), *contents = NULL;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        return NULL;
    uint8_t seal[SEAL_SIZE];
    if (size > SEAL_SIZE)
        make_seal(digest, contents, size - SEAL_SIZE, seal);
    if (size <= SEAL_SIZE || memcmp(seal, contents + size - SEAL_SIZE, SEAL_SIZE)) {
        log_line(LOG_WARNING, "the cache entry %s is damaged, and is compiled again", path);
        return NULL;
    }
    utimensat(AT_FDCWD, path, NULL, 0);
    return g_bytes_new_take(g_steal_pointer(&contents), size - SEAL_SIZE);
}

static int compare_use(const void *a, const void *b) {
    const struct file *left = a, *right = b;
    return (left->used > right->used) - (left->used < right->used);
}

// Files whose names do not start with a digest are not the cache's, and stay.
static GArray *list_files(const char *directory) {
    GArray *files = g_array_new(false, false, sizeof(struct file));
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (strspn(name, "0123456789abcdef") != DIGEST_LENGTH || lstat(path, &status) < 0)
            continue;
        struct file file = {g_steal_pointer(&path), status.st_size,
                            status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec};
        g_array_append_val(files, file);
    }
    g_array_sort(files, compare_use);
    return files;
}

// Returns the room that is left. A full cache is cut to three quarters, so that this is rare.
static size_t trim(const struct cache *cache) {
    g_autoptr(GArray) files = list_files(cache->directory);
    size_t total = 0;
    for (unsigned i = 0; i < files->len; i++)
        total += g_array_index(files, struct file, i).size;
    size_t goal = total > cache->limit ? cache->limit / 4 * 3 : total;
    for (unsigned i = 0; i < files->len; i++) {
        struct file *file = &g_array_index(files, struct file, i);
        if (total > goal) {
            unlink(file->path);
            total -= file->size;
        }
        g_free(file->path);
    }
    return cache->limit - total;
}

static void write_file(struct cache *cache, const char *digest, const char *suffix, const void *bytes,
                       size_t size) {
    g_autofree char *path = g_strconcat(cache->directory, "/", digest, suffix, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(path, bytes, size,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
                                  &failure)) {
        log_line(LOG_WARNING, "cannot write to the cache: %s", failure->message);
        return;
    }
    pthread_mutex_lock(&cache->lock);
    cache->room = size > cache->room ? trim(cache) : cache->room - size;
    pthread_mutex_unlock(&cache->lock);
}

void cache_write(struct cache *cache, const char *digest, GBytes *image) {
    size_t size;
    const void *bytes = g_bytes_get_data(image, &size);
    g_autofree uint8_t *contents = g_malloc(size + SEAL_SIZE);
    memcpy(contents, bytes, size);
    make_seal(digest, bytes, size, contents + size);
    write_file(cache, digest, "", contents, size + SEAL_SIZE);
}

void cache_annotate(struct cache *cache, const char *digest, const char *suffix, GBytes *text) {
    write_file(cache, digest, suffix, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}
