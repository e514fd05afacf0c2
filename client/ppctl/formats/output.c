#include "client/ppctl/formats/output.h"

#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/input.h"
#include "client/ppctl/formats/npy.h"
#include "client/ppctl/formats/print.h"
#include "client/ppctl/formats/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static char *draft_name(const char *target) {
    g_autofree char *directory = g_path_get_dirname(target);
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/.ppctl-%s", directory, unique);
}

// A file with no name vanishes however ppctl ends. Some file systems, such as NFS, have none.
static int open_draft(struct output *output) {
    g_autofree char *directory = g_path_get_dirname(output->target);
    int descriptor = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    output->draft = draft_name(output->target);
    return open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int open_descriptor(struct output *output) {
    const char *path = output->path;
    if (is_standard_output(path))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat old;
    if (stat(path, &old) < 0) {
        output->target = g_strdup(path);
        return errno == ENOENT ? open_draft(output) : -1;
    }
    if (!S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (access(path, W_OK) < 0 || !(output->target = realpath(path, NULL)))
        return -1;
    int descriptor = open_draft(output);
    if (descriptor >= 0)
        fchmod(descriptor, old.st_mode & ACCESSPERMS);
    return descriptor;
}

int output_open(struct output *output, const char *path, struct error *error) {
    *output = (struct output){path};
    if (*path == '@')
        return error_about(
            error, path, "is not a file, and -o saves files: use '-o - | ppctl put NAME -' to name an array");
    int descriptor = open_descriptor(output);
    if (descriptor < 0 || !(output->file = fdopen(descriptor, "w")))
        return error_from_errno(error, path);
    return 0;
}

int output_write(struct output *output, const struct tensor *tensor, struct error *error) {
    const char *path = output->path;
    if (output->target)
        progress_show("writing %s", path);
    if (has_extension(path, RAW_EXTENSIONS)) {
        if (tensor_bytes(tensor))
            fwrite(tensor->data, 1, tensor_bytes(tensor), output->file);
    } else if (has_extension(path, ".csv .tsv .txt")) {
        print_table(output->file, tensor,
                    has_extension(path, ".csv")   ? ','
                    : has_extension(path, ".tsv") ? '\t'
                                                  : ' ');
    } else if (has_extension(path, ".json")) {
        print_tensor(output->file, tensor, STYLE_JSON);
        fputc('\n', output->file);
    } else if (isatty(fileno(output->file))) {
        return error_set(error, PP_EINVAL, "%s is a terminal, which cannot show a .npy file", path);
    } else if (npy_write(output->file, tensor, error) < 0) {
        return error->code;
    }
    return output_flush(output, error);
}

int output_flush(struct output *output, struct error *error) {
    if (fflush(output->file) != 0 || ferror(output->file))
        return error_from_errno(error, output->path);
    // A crash must not take the old contents along with the new.
    bool replaces = output->target && access(output->target, F_OK) == 0;
    return replaces && fsync(fileno(output->file)) < 0 ? error_from_errno(error, output->path) : 0;
}

int output_commit(struct output *output, struct error *error) {
    if (output->target && !output->draft) {
        g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fileno(output->file));
        output->draft = draft_name(output->target);
        if (linkat(AT_FDCWD, self, AT_FDCWD, output->draft, AT_SYMLINK_FOLLOW) < 0)
            return error_from_errno(error, output->path);
    }
    if (fclose(g_steal_pointer(&output->file)) != 0 ||
        (output->target && rename(output->draft, output->target) < 0))
        return error_from_errno(error, output->path);
    g_clear_pointer(&output->draft, g_free);
    return 0;
}

void output_done(struct output *output) {
    if (output->file)
        fclose(output->file);
    if (output->draft)
        unlink(output->draft);
    g_free(output->draft);
    g_free(output->target);
    *output = (struct output){0};
}
