// ppctl's file readers. The first byte chooses what is asked of the file, and the rest is the file.
// Whatever is read is also saved as .npy, which must read back to the same scalars.
#include "client/ppctl/formats/input.h"
#include "client/ppctl/formats/npy.h"
#include "client/ppctl/formats/print.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct request {
    const char *selector, *type;
    int rank;
} requests[] = {
    {"", NULL, ANY_RANK},
    {"", NULL, 0},
    {"", NULL, 1},
    {"", NULL, 2},
    {":v", NULL, ANY_RANK},
    {":2", "f16", 1},
    {":a,b", "vec<f32,2>", 1},
    {":val", NULL, 1},
    {":col", "i32", 1},
    {"", "u8", ANY_RANK},
    {"", "c64", ANY_RANK},
    {"", "{a:i8,b:f64[2]}", ANY_RANK},
    {"", "vec<i16,3>", 0},
    {":2x2", "bool", 2},
    {"", "bf16", 1},
    {":1,2", "u64", 2},
};

static int read_file(FILE *file, const char *selector, const struct wanted *wanted, struct tensor *tensor) {
    g_assert_true(fflush(file) == 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d%s", fileno(file), selector);
    SCOPED_ERROR error = {0};
    SCOPED_INPUT input = {0};
    int status = input_open(&input, path, wanted, &error) ?: input_read(&input, wanted, tensor, &error);
    g_assert_true((status < 0) == (error.message != NULL));
    return status;
}

static void check_round_trip(const struct tensor *tensor) {
    FILE *file = fdopen(memfd_create("saved", 0), "w");
    SCOPED_ERROR error = {0};
    SCOPED_TENSOR again = {0};
    g_assert_true(npy_write(file, tensor, &error) == 0);
    g_assert_true(read_file(file, "", &(struct wanted){"x", tensor->type, tensor->shape.rank}, &again) == 0);
    g_assert_true(tensor_bytes(&again) == tensor_bytes(tensor));
    if (tensor->type->kind == TYPE_SCALAR && tensor->type != SCALAR_TYPE(BF16))
        g_assert_true(memcmp(again.data, tensor->data, tensor_bytes(tensor)) == 0);
    if (tensor_bytes(tensor)) // a shape such as (10^9, 0) is all brackets
        print_tensor(file, tensor, STYLE_JSON);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const struct request *request = &requests[data[0] % G_N_ELEMENTS(requests)];
    SCOPED_TYPE *type = NULL;
    if (request->type)
        type_read(request->type, &type, NULL);
    FILE *file = fdopen(memfd_create("input", 0), "w");
    fwrite(data + 1, 1, size - 1, file);
    SCOPED_TENSOR tensor = {0};
    struct wanted wanted = {"x", type, request->rank, .input_type = data[0] & 0x80 ? type : NULL};
    if (read_file(file, request->selector, &wanted, &tensor) == 0)
        check_round_trip(&tensor);
    fclose(file);
    return 0;
}
