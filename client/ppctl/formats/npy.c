#include "client/ppctl/formats/npy.h"

#include "client/ppctl/formats/binary.h"
#include "client/ppctl/formats/failure.h"
#include "client/ppctl/formats/number.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC_SIZE = sizeof NPY_MAGIC - 1, MAX_HEADER = 1 << 20, MAX_RECORD_DEPTH = 32, DATA_ALIGNMENT = 64 };

static const char *const codes[SCALAR_COUNT] = {
    [SCALAR_BOOL] = "b1", [SCALAR_I8] = "i1",  [SCALAR_I16] = "i2", [SCALAR_I32] = "i4",
    [SCALAR_I64] = "i8",  [SCALAR_U8] = "u1",  [SCALAR_U16] = "u2", [SCALAR_U32] = "u4",
    [SCALAR_U64] = "u8",  [SCALAR_F16] = "f2",
    [SCALAR_BF16] = "V2", // what NumPy saves for the bfloat16 of ml_dtypes
    [SCALAR_F32] = "f4",  [SCALAR_F64] = "f8", [SCALAR_C64] = "c8", [SCALAR_C128] = "c16",
};

// Reading. The header is a Python literal.

struct place {
    size_t offset;
    bool swapped;
};

struct parser {
    const char *at;
    GString *type;  // the dtype in proto/type.h's text
    GArray *places; // of its scalars in an item
    size_t size;    // of the item so far
    bool bf16;      // two opaque bytes are known to be a bf16
    struct error *error;
};

static bool accept(struct parser *parser, const char *token) {
    parser->at += strspn(parser->at, " \t\r\n");
    if (!g_str_has_prefix(parser->at, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static bool refuse(struct parser *parser, const char *text, const char *complaint) {
    error_about(parser->error, text, complaint);
    return false;
}

// For g_free, or NULL if there is none.
static char *parse_string(struct parser *parser) {
    const char *quote = accept(parser, "'") ? "'" : accept(parser, "\"") ? "\"" : NULL;
    const char *start = parser->at, *end = quote ? strstr(start, quote) : NULL;
    if (!end)
        return NULL;
    parser->at = end + 1;
    return g_strndup(start, end - start);
}

// shape = "(" (length "L"? ","?)* ")"
static bool parse_shape(struct parser *parser, struct shape *shape) {
    if (!accept(parser, "("))
        return false;
    for (shape->rank = 0; !accept(parser, ")"); accept(parser, ",")) {
        if (shape->rank == MAX_FILE_RANK || !number_scan_extent(&parser->at, &shape->lengths[shape->rank++]))
            return false;
        accept(parser, "L");
    }
    return true;
}

static bool parse_scalar(struct parser *parser) {
    g_autofree char *text = parse_string(parser);
    if (!text || !*text)
        return false;
    const char *code = text + (strchr("<>|=", *text) != NULL);
    for (int i = 0; i < SCALAR_COUNT; i++)
        if (strcmp(code, codes[i]) == 0) {
            if (i == SCALAR_BF16 && !parser->bf16)
                return refuse(parser, text,
                              "is a dtype of opaque bytes: if they are bf16, add --input-type bf16");
            struct place place = {parser->size, *text == '>' && scalar_types[i].size > 1};
            g_array_append_val(parser->places, place);
            g_string_append(parser->type, scalar_types[i].name);
            parser->size += scalar_types[i].size;
            return true;
        }
    return refuse(parser, text,
                  "is not a dtype that ppd has: save booleans, integers, floats or complex numbers");
}

// The field that began at `offset`, with the place `first`, is an array of this shape.
static bool repeat_field(struct parser *parser, const struct shape *shape, size_t offset, size_t first) {
    int64_t count = shape_volume(shape);
    size_t size = parser->size - offset, width = parser->places->len - first;
    if (count <= 0 || count > MAX_TYPE_SIZE || offset + count * size > MAX_TYPE_SIZE)
        return refuse(parser, "descr", "has a field that is empty, or records of more than 1 MiB");
    for (int axis = 0; axis < shape->rank; axis++)
        g_string_append_printf(parser->type, "[%" PRId64 "]", shape->lengths[axis]);
    for (size_t i = 0; i < (count - 1) * width; i++) {
        struct place place = g_array_index(parser->places, struct place, first + i);
        place.offset += size;
        g_array_append_val(parser->places, place);
    }
    parser->size = offset + count * size;
    return true;
}

// padding = "'|V" size "'"
static bool parse_padding(struct parser *parser) {
    int64_t size;
    if (!accept(parser, "'|V") || !number_scan_extent(&parser->at, &size) || size > MAX_TYPE_SIZE)
        return false;
    parser->size += size;
    return parser->size <= MAX_TYPE_SIZE && accept(parser, "'");
}

// name = string | "(" title "," string ")"
static char *parse_name(struct parser *parser) {
    if (!accept(parser, "("))
        return parse_string(parser);
    g_autofree char *title = parse_string(parser);
    g_autofree char *name = title && accept(parser, ",") ? parse_string(parser) : NULL;
    return accept(parser, ")") ? g_steal_pointer(&name) : NULL;
}

static bool parse_dtype(struct parser *parser, int depth);

// field = "(" name "," dtype ("," shape)? ")" | "(''," padding ")"
static bool parse_field(struct parser *parser, int depth) {
    g_autofree char *name = accept(parser, "(") ? parse_name(parser) : NULL;
    if (!name || !accept(parser, ","))
        return false;
    if (!*name)
        return parse_padding(parser) && accept(parser, ")");
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_string_append_printf(parser->type,
                           "%s%s%s:", parser->type->str[parser->type->len - 1] == '{' ? "" : ",",
                           g_ascii_isdigit(*name) ? "_" : "", name);
    size_t offset = parser->size, first = parser->places->len;
    struct shape shape = {0};
    return parse_dtype(parser, depth + 1) && (!accept(parser, ",") || parse_shape(parser, &shape)) &&
           repeat_field(parser, &shape, offset, first) && accept(parser, ")");
}

// dtype = string | "[" (field ","?)* "]"
static bool parse_dtype(struct parser *parser, int depth) {
    if (!accept(parser, "["))
        return parse_scalar(parser);
    size_t first = parser->places->len;
    g_string_append_c(parser->type, '{');
    for (; !accept(parser, "]"); accept(parser, ","))
        if (depth == MAX_RECORD_DEPTH || !parse_field(parser, depth))
            return false;
    g_string_append_c(parser->type, '}');
    return parser->places->len > first;
}

// header = "{" (string ":" value ","?)* "}", with each of the three keys once
static bool parse_header(struct parser *parser, struct stored *stored) {
    bool dtype = false, order = false, shape = false;
    if (!accept(parser, "{"))
        return false;
    for (bool valid; !accept(parser, "}"); accept(parser, ",")) {
        g_autofree char *key = parse_string(parser);
        if (!key || !accept(parser, ":"))
            return false;
        if (!dtype && strcmp(key, "descr") == 0)
            valid = dtype = parse_dtype(parser, 0);
        else if (!order && strcmp(key, "fortran_order") == 0)
            valid = order = (stored->column_major = accept(parser, "True")) || accept(parser, "False");
        else
            valid = shape = !shape && strcmp(key, "shape") == 0 && parse_shape(parser, &stored->shape);
        if (!valid)
            return false;
    }
    return dtype && order && shape;
}

static int read_exactly(struct source *source, void *data, int64_t size, struct error *error) {
    return source_read(source, data, size, error) == size
               ? 0
               : error_set(error, PP_EINVAL, "is cut off in its header");
}

static int read_preamble(struct source *source, uint32_t *length, struct error *error) {
    unsigned char start[MAGIC_SIZE + 2];
    if (read_exactly(source, start, sizeof start, error) < 0)
        return error->code;
    if (memcmp(start, NPY_MAGIC, MAGIC_SIZE) != 0)
        return error_set(error, PP_EINVAL, "is not a .npy file: it does not start with NumPy's mark");
    int version = start[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_set(error, PP_EINVAL, "is in version %d of the .npy format; 1 to 3 are known", version);
    if (read_exactly(source, length, version == 1 ? 2 : 4, error) < 0)
        return error->code;
    if (*length > MAX_HEADER)
        return error_set(error, PP_ELIMIT, "has a header of %" PRIu32 " bytes; the limit is 1 MiB", *length);
    return 0;
}

int npy_read(struct source *source, const struct wanted *wanted, struct tensor *tensor, struct error *error) {
    uint32_t length = 0;
    if (read_preamble(source, &length, error) < 0)
        return error->code;
    g_autofree char *header = g_malloc0(length + 1);
    if (read_exactly(source, header, length, error) < 0)
        return error->code;
    g_autoptr(GString) type = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
    const struct type *expected = wanted->input_type ?: wanted->type;
    g_autofree char *expected_text = expected ? type_text(expected) : NULL;
    struct parser parser = {header, type, places, .bf16 = expected && strstr(expected_text, "bf16"), error};
    SCOPED_STORED stored = {0};
    if (!parse_header(&parser, &stored))
        return error->code
                   ?: error_set(error, PP_EINVAL, "its header is damaged at byte %td", parser.at - header);
    if (type_read(type->str, &stored.type, error) < 0)
        return error->code;

    layout_init(&stored.layout, stored.type);
    stored.layout.size = parser.size;
    for (size_t i = 0; i < stored.layout.count; i++) {
        stored.layout.leaves[i].offset = g_array_index(places, struct place, i).offset;
        stored.layout.leaves[i].swapped = g_array_index(places, struct place, i).swapped;
    }
    return binary_read(source, &stored, wanted, tensor, error);
}

// Writing

// Moves a type's dimensions to the end of `shape`, and gives what remains.
static const struct type *unwrap(const struct type *type, struct shape *shape) {
    for (; (type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY) && shape->rank < MAX_FILE_RANK;
         type = type->element)
        shape->lengths[shape->rank++] = type->count;
    return type;
}

static void append_dtype(GString *text, const struct type *type) {
    if (type->kind != TYPE_STRUCT) {
        g_string_append_printf(text, "'%c%s'", type->size == 1 ? '|' : '<', codes[type->scalar]);
        return;
    }
    g_string_append_c(text, '[');
    for (size_t i = 0; i < type->count; i++) {
        const struct field *field = &type->fields[i];
        struct shape shape = {0};
        g_string_append_printf(text, "('%s', ", field->name);
        append_dtype(text, unwrap(field->type, &shape));
        g_autofree char *lengths = shape_text(&shape);
        g_string_append_printf(text, "%s%s), ", shape.rank ? ", " : "", shape.rank ? lengths : "");
        size_t next = i + 1 < type->count ? field[1].offset : type->size;
        if (next > field->offset + field->type->size)
            g_string_append_printf(text, "('', '|V%zu'), ", next - field->offset - field->type->size);
    }
    g_string_append_c(text, ']');
}

static void write_header(FILE *file, const struct tensor *tensor) {
    struct shape shape = tensor->shape;
    g_autoptr(GString) text = g_string_new("{'descr': ");
    append_dtype(text, unwrap(tensor->type, &shape));
    g_autofree char *lengths = shape_text(&shape);
    g_string_append_printf(text, ", 'fortran_order': False, 'shape': %s, }", lengths);

    int version = text->len + DATA_ALIGNMENT <= UINT16_MAX ? 1 : 2;
    size_t length_size = version == 1 ? 2 : 4;
    while ((MAGIC_SIZE + 2 + length_size + text->len + 1) % DATA_ALIGNMENT)
        g_string_append_c(text, ' ');
    g_string_append_c(text, '\n');
    fprintf(file, "%s%c%c", NPY_MAGIC, version, 0);
    fwrite(&(uint32_t){text->len}, length_size, 1, file);
    fputs(text->str, file);
}

int npy_write(FILE *file, const struct tensor *tensor, struct error *error) {
    g_autofree char *text = type_text(tensor->type);
    g_autoptr(GRegex) bf16 = g_regex_new("\\bbf16\\b(?!:)", 0, 0, NULL);
    g_autofree char *wide_text = g_regex_replace_literal(bf16, text, -1, 0, "f32", 0, NULL);
    SCOPED_TENSOR widened = {0};
    if (strcmp(text, wide_text) != 0) {
        SCOPED_TYPE *wide = NULL;
        if (type_read(wide_text, &wide, error) < 0 || tensor_convert(tensor, wide, &widened, error) < 0)
            return error->code;
        tensor = &widened;
    }
    write_header(file, tensor);
    if (tensor_bytes(tensor))
        fwrite(tensor->data, 1, tensor_bytes(tensor), file);
    return 0;
}
