#include "client/ppctl/formats/input.h"

#include "client/ppctl/formats/binary.h"
#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/list.h"
#include "client/ppctl/formats/matrix.h"
#include "client/ppctl/formats/npy.h"
#include "client/ppctl/formats/number.h"
#include "client/ppctl/formats/table.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool has_extension(const char *path, const char *extensions) {
    const char *extension = strrchr(path, '.');
    g_autofree char *lower = g_ascii_strdown(extension ?: "", -1);
    g_auto(GStrv) known = g_strsplit(extensions, " ", 0);
    return g_strv_contains((const char *const *)known, lower);
}

static bool exists(const char *path) {
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

// A file's name may have colons too, so the path is the longest part that exists. For g_free.
static char *split_path(const char *text, const char **selector) {
    char *path = g_strdup(text);
    for (char *colon; !exists(path) && (colon = strrchr(path, ':'));) {
        *colon = '\0';
        *selector = text + (colon - path) + 1;
    }
    return path;
}

static const char *find_container(const char *head) {
    static const struct {
        const char *magic, *advice;
    } containers[] = {
        {"PK\3\4", "is a zip archive, such as .npz or .xlsx: save the array as .npy or .csv"},
        {"\x1f\x8b\x08", "is compressed: pipe it through zcat"},
        {"\x28\xb5\x2f\xfd", "is compressed: pipe it through zstdcat"},
        {"\xfd"
         "7zXZ",
         "is compressed: pipe it through xzcat"},
        {"\x89HDF", "is an HDF5 file: save the array as .npy"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++)
        if (g_str_has_prefix(head, containers[i].magic))
            return containers[i].advice;
    return NULL;
}

static bool looks_binary(const char *head, size_t length) {
    if (length > 3 && ((g_str_has_prefix(head, "\xff\xfe") && !head[3]) ||
                       (g_str_has_prefix(head, "\xfe\xff") && !head[2])))
        return false; // UTF-16
    for (size_t i = 0; i < length; i++)
        if (g_ascii_iscntrl(head[i]) && !g_ascii_isspace(head[i]))
            return true;
    return !strpbrk(head, "\r\n") && !g_utf8_validate_len(head, length, NULL);
}

// Whether a '[' opens a list, as opposed to a header such as "[m/s]".
static bool starts_list(const char *head) {
    size_t opening = strspn(head, " \t\r\n[");
    if (!memchr(head, '[', opening))
        return false;
    g_autofree char *first = g_strndup(head + opening, strcspn(head + opening, " \t\r\n,]"));
    return !*first || *first == '{' || number_type(first);
}

static int find_form(struct input *input, const char *path, const struct wanted *wanted,
                     struct error *error) {
    size_t length;
    const char *head = source_peek(&input->source, &length);
    if (g_str_has_prefix(head, NPY_MAGIC) || has_extension(path, ".npy"))
        return FORM_NPY;
    bool text = has_extension(path, ".txt .csv .tsv .json .mtx");
    if (has_extension(path, RAW_EXTENSIONS) || (wanted->raw && !text))
        return FORM_RAW;
    if (find_container(head))
        return error_set(error, PP_EINVAL, "%s", find_container(head));
    if (!text && looks_binary(head, length)) {
        if (wanted->input_type || strcmp(path, "-") == 0 || input->source.size < 0)
            return FORM_RAW;
        return error_set(error, PP_EINVAL,
                         "is neither text nor .npy: if it holds raw bytes, add --input-type or --raw");
    }
    if (source_begin_text(&input->source, error) < 0)
        return error->code;
    head = source_peek(&input->source, &length);
    if (has_extension(path, ".mtx") || g_ascii_strncasecmp(head, MATRIX_BANNER, strlen(MATRIX_BANNER)) == 0)
        return FORM_MATRIX;
    return has_extension(path, ".json") || starts_list(head) ? FORM_LIST : FORM_TABLE;
}

int input_open(struct input *input, const char *text, const struct wanted *wanted, struct error *error) {
    enum form prefixed = *text == '@'                           ? FORM_NAMED
                         : g_str_has_prefix(text, ZEROS_PREFIX) ? FORM_ZEROS
                                                                : FORM_LITERAL;
    *input = (struct input){prefixed, text};
    if (prefixed != FORM_LITERAL || number_type(text) || (*text && strchr("[{", *text) && !exists(text)))
        return 0;
    g_autofree char *path = split_path(text, &input->selector);
    if (!exists(path) && (!*text || (wanted->rank == 0 && !strpbrk(text, "./"))))
        return error_about(error, text, "is neither a number nor a file");
    int form =
        source_open(&input->source, path, error) < 0 ? error->code : find_form(input, path, wanted, error);
    if (form < 0)
        return error_locate(error, "%s", input->source.name);
    input->form = form;
    if (input->selector && (!*input->selector || form == FORM_NPY || form == FORM_LIST))
        return error_about(error, text,
                           *input->selector ? "picks a column, but the file has none" : "picks no column");
    return 0;
}

static int read_list_file(struct source *source, const struct wanted *wanted, struct tensor *tensor,
                          struct error *error) {
    if (source_fetch_all(source, error) < 0)
        return error->code;
    size_t length;
    const char *text = source_peek(source, &length);
    if (strlen(text) < length)
        return error_set(error, PP_EINVAL, "has a NUL byte, so it is damaged or is not text");
    return list_read(text, wanted, tensor, &source->line, error);
}

static int make_zeros(const char *text, const struct wanted *wanted, struct tensor *tensor,
                      struct error *error) {
    struct shape shape;
    const struct type *type = wanted->type ?: wanted->input_type ?: wanted->hint ?: SCALAR_TYPE(F64);
    if (shape_parse(text, &shape, error) < 0)
        return error->code;
    bool lanes = type->kind == TYPE_VECTOR && shape.rank == wanted->rank + 1; // they may be spelled out
    if (tensor_fit(tensor, type, lanes ? type->count : 1, &shape, wanted->rank, error) < 0)
        return error->code;
    return tensor_allocate(tensor, wanted->client, error);
}

// The array itself, so that a job can update it. One that is only read may be copied into the wanted type.
static int open_named(const char *name, const struct wanted *wanted, struct tensor *tensor,
                      struct error *error) {
    pp_array *array;
    if (error_from_client(error, pp_array_open(wanted->client, name, &array)) < 0 ||
        tensor_adopt(tensor, array, error) < 0)
        return error->code;
    if (wanted->written || (wanted->rank != 0 && (!wanted->type || type_equal(wanted->type, tensor->type))))
        return 0;
    SCOPED_TENSOR named = *tensor, fitted = {0};
    *tensor = (struct tensor){0};
    if (tensor_fit(&fitted, wanted->type ?: named.type, 1, &named.shape, wanted->rank, error) < 0 ||
        tensor_map(&named, PP_READ, error) < 0 || tensor_convert(&named, fitted.type, tensor, error) < 0)
        return error->code;
    tensor->shape = fitted.shape;
    return 0;
}

int input_read(struct input *input, const struct wanted *wanted, struct tensor *tensor, struct error *error) {
    struct source *source = &input->source;
    int status = 0;
    switch (input->form) {
    case FORM_LITERAL: return list_read(input->text, wanted, tensor, &source->line, error);
    case FORM_ZEROS: return make_zeros(input->text + strlen(ZEROS_PREFIX), wanted, tensor, error);
    case FORM_NAMED: return open_named(input->text + 1, wanted, tensor, error);
    case FORM_NPY: status = npy_read(source, wanted, tensor, error); break;
    case FORM_RAW: status = raw_read(source, input->selector, wanted, tensor, error); break;
    case FORM_LIST: status = read_list_file(source, wanted, tensor, error); break;
    case FORM_TABLE: status = table_read(source, input->selector, wanted, tensor, error); break;
    case FORM_MATRIX: status = matrix_read(source, input->selector, wanted, tensor, error); break;
    }
    if (status >= 0)
        return 0;
    return source->line ? error_locate(error, "%s: line %" PRId64, source->name, source->line)
                        : error_locate(error, "%s", source->name);
}

void input_done(struct input *input) {
    source_done(&input->source);
}
