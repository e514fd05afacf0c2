#include "client/ppctl/formats/source.h"

#include "client/ppctl/formats/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_STEP = 64 << 10,
    READ_STEP = 256 << 20, // between reports of progress
    MIN_SHARE = 16 << 20,  // bytes that are worth a thread
    MAX_READERS = 8,
};

// Part of a read.
struct share {
    int descriptor;
    char *data;
    size_t size, done;
    off_t position; // -1 for a pipe
    int failure;    // an errno
};

static void *read_share(void *argument) {
    struct share *share = argument;
    while (share->done < share->size) {
        char *data = share->data + share->done;
        size_t size = share->size - share->done;
        ssize_t count = share->position < 0
                            ? read(share->descriptor, data, size)
                            : pread(share->descriptor, data, size, share->position + share->done);
        if (count <= 0) {
            share->failure = count < 0 ? errno : 0;
            break;
        }
        share->done += count;
    }
    return NULL;
}

// One thread copies from the page cache at a fraction of the memory's speed, so large reads take several.
static int64_t fetch(struct source *source, char *data, size_t size, struct error *error) {
    size_t count = 1;
    if (source->size >= 0 && size >= 2 * MIN_SHARE)
        count = MIN(MIN(size / MIN_SHARE, MAX_READERS), g_get_num_processors());
    struct share shares[MAX_READERS] = {0};
    GThread *threads[MAX_READERS] = {0};
    for (size_t i = count; i-- > 0;) {
        size_t from = size * i / count, to = size * (i + 1) / count;
        shares[i] = (struct share){source->descriptor, data + from, to - from,
                                   .position = source->size < 0 ? -1 : source->fetched + (off_t)from};
        if (i == 0 || !(threads[i] = g_thread_try_new("read", read_share, &shares[i], NULL)))
            read_share(&shares[i]);
    }
    int64_t done = 0;
    int failure = 0;
    for (size_t i = 0; i < count; i++) {
        if (threads[i])
            g_thread_join(threads[i]);
        done += source->ended ? 0 : shares[i].done;
        source->ended |= shares[i].done < shares[i].size;
        failure = failure ? failure : shares[i].failure;
    }
    if (failure)
        return error_set(error, PP_ESYSTEM, "%s", strerror(failure));
    source->fetched += done;
    if (source->size > 0)
        progress_show("reading %s: %" PRId64 "%%", source->name, source->fetched * 100 / source->size);
    else if (!isatty(source->descriptor))
        progress_show("reading %s: %" PRId64 " MB", source->name, source->fetched / 1000000);
    return done;
}

static int extend_buffer(struct source *source, struct error *error) {
    GString *buffer = g_string_erase(source->buffer, 0, source->start);
    source->start = 0;
    size_t length = buffer->len, step = CLAMP(length, BUFFER_STEP, READ_STEP);
    g_string_set_size(buffer, length + step);
    int64_t count = fetch(source, buffer->str + length, step, error);
    g_string_truncate(buffer, length + MAX(count, 0));
    return count < 0 ? error->code : 0;
}

int source_open(struct source *source, const char *path, struct error *error) {
    bool standard = strcmp(path, "-") == 0;
    *source = (struct source){g_strdup(standard ? "standard input" : path), .buffer = g_string_new(NULL)};
    source->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) < 0)
        return error_set(error, PP_ESYSTEM, "%s", strerror(errno));
    // Files under /proc have contents and no size.
    source->size = S_ISREG(status.st_mode) && status.st_size > 0 ? status.st_size : -1;
    if (source->size >= 0)
        source->fetched = lseek(source->descriptor, 0, SEEK_CUR);
    return extend_buffer(source, error);
}

void source_done(struct source *source) {
    if (!source->name)
        return;
    if (source->descriptor >= 0)
        close(source->descriptor);
    if (source->buffer)
        g_string_free(source->buffer, true);
    g_free(source->name);
    *source = (struct source){0};
}

const char *source_peek(const struct source *source, size_t *length) {
    *length = source->buffer->len - source->start;
    return source->buffer->str + source->start;
}

int source_fetch_all(struct source *source, struct error *error) {
    while (!source->ended)
        if (extend_buffer(source, error) < 0)
            return error->code;
    return 0;
}

int64_t source_remaining(const struct source *source) {
    int64_t buffered = source->buffer->len - source->start;
    if (source->ended)
        return buffered;
    return source->size < 0 ? -1 : buffered + MAX(source->size - source->fetched, 0);
}

int64_t source_read(struct source *source, void *data, size_t size, struct error *error) {
    size_t done;
    const char *buffered = source_peek(source, &done);
    done = MIN(done, size);
    if (done)
        memcpy(data, buffered, done);
    source->start += done;
    while (done < size && !source->ended) {
        int64_t count = fetch(source, (char *)data + done, MIN(size - done, READ_STEP), error);
        if (count < 0)
            return count;
        done += count;
    }
    return done;
}

int source_begin_text(struct source *source, struct error *error) {
    const char *head = source->buffer->str;
    if (g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff")) {
        if (source_fetch_all(source, error) < 0)
            return error->code;
        size_t length;
        g_autofree char *text =
            g_convert(source->buffer->str, source->buffer->len, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (!text)
            return error_set(error, PP_EINVAL, "starts as UTF-16 text, but is cut off or damaged");
        g_string_append_len(g_string_truncate(source->buffer, 0), text, length);
    } else if (g_str_has_prefix(head, "\xef\xbb\xbf")) {
        source->start = 3;
    }
    return 0;
}

int source_line(struct source *source, char **line, struct error *error) {
    for (;;) {
        char *text = source->buffer->str + source->start;
        size_t available = source->buffer->len - source->start, length = strcspn(text, "\r\n");
        if (length < available && !text[length]) {
            source->line++;
            return error_set(error, PP_EINVAL, "has a NUL byte, so it is damaged or is not text");
        }
        if (length + 1 < available || source->ended) { // a CR needs the byte after it
            if (!available)
                return 0;
            size_t ending = text[length] == '\r' && text[length + 1] == '\n' ? 2 : length < available;
            source->start += length + ending;
            source->line++;
            text[length] = '\0';
            *line = text;
            return 1;
        }
        if (extend_buffer(source, error) < 0)
            return error->code;
    }
}
