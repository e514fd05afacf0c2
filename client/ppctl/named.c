// The verbs for named arrays.
#include "client/ppctl/connection.h"
#include "client/ppctl/control.h"
#include "client/ppctl/invocation.h"
#include "client/ppctl/listing.h"

static const char *array_name(const struct command *command, unsigned index) {
    const char *name = command_operand(command, index);
    return name && *name == '@' ? name + 1 : name;
}

static int read_mode(const struct command *command, unsigned *mode, struct error *error) {
    const char *text = command_option(command, OPTION_MODE) ?: "600";
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 8, 0, 0777, &number, NULL))
        return error_set(error, PPCTL_EUSAGE, "--mode takes octal bits, such as 640");
    *mode = number;
    return 0;
}

// A new array with the elements of a named one.
static int duplicate(struct tensor *tensor, pp_client *client, struct error *error) {
    SCOPED_TENSOR original = *tensor;
    *tensor = (struct tensor){type_copy(original.type), original.shape};
    if (tensor_map(&original, PP_READ, error) < 0 || tensor_allocate(tensor, client, error) < 0)
        return error->code;
    return error_from_client(error, pp_array_write(tensor->array, original.data));
}

int verb_put(const struct command *command, struct error *error) {
    const char *type_name = command_option(command, OPTION_INPUT_TYPE);
    SCOPED_TYPE *type = NULL;
    unsigned mode = 0;
    if (read_mode(command, &mode, error) < 0 || (type_name && type_read(type_name, &type, error) < 0))
        return error->code = PPCTL_EUSAGE;
    g_autoptr(pp_client) client = NULL;
    if (connection_open(command, NAMED_ARRAYS_NEED, &client, error) < 0)
        return error->code;

    struct wanted wanted = command_wanted(command, array_name(command, 0), client);
    wanted.input_type = type;
    SCOPED_INPUT input = {0};
    SCOPED_TENSOR tensor = {0};
    if (input_open(&input, command_operand(command, 1), &wanted, error) < 0 ||
        input_read(&input, &wanted, &tensor, error) < 0 ||
        (input.form == FORM_NAMED ? duplicate : tensor_share)(&tensor, client, error) < 0 ||
        error_from_client(error, pp_array_publish(tensor.array, wanted.name, mode)) < 0)
        return error->code;
    command_acknowledge(command);
    return 0;
}

static int save(const struct command *command, const char *path, const struct tensor *tensor,
                struct error *error) {
    SCOPED_OUTPUT output;
    if (output_open(&output, path, error) < 0 || output_write(&output, tensor, error) < 0 ||
        output_commit(&output, error) < 0)
        return error->code;
    if (!is_standard_output(path))
        command_acknowledge(command);
    return 0;
}

int verb_get(const struct command *command, struct error *error) {
    const char *name = array_name(command, 0), *path = command_option(command, OPTION_OUTPUT);
    g_autoptr(pp_client) client = NULL;
    SCOPED_TENSOR tensor = {0};
    pp_array *array;
    if (connection_open(command, NAMED_ARRAYS_NEED, &client, error) < 0 ||
        error_from_client(error, pp_array_open(client, name, &array)) < 0 ||
        tensor_adopt(&tensor, array, error) < 0 || tensor_map(&tensor, PP_READ, error) < 0)
        return error->code;
    if (path)
        return save(command, path, &tensor, error);
    enum style style = result_style(command);
    if (style == STYLE_JSON) {
        g_autoptr(json_object) key = json_object_new_string(name);
        printf("{%s: ", json_object_to_json_string(key));
    }
    print_tensor(stdout, &tensor, style);
    puts(style == STYLE_JSON ? "}" : "");
    return 0;
}

static void print_names(json_object *reply) {
    static const struct column columns[] = {{"NAME", "name"},
                                            {"TYPE", "type"},
                                            {"SHAPE", "shape", SHOW_SHAPE},
                                            {"SIZE", "bytes", SHOW_BYTES},
                                            {"OWNER", "uid", SHOW_USER},
                                            {"GROUP", "gid", SHOW_GROUP},
                                            {"MODE", "mode", SHOW_MODE},
                                            {0}};
    print_listing(json_object_object_get(reply, "names"), columns, SIZE_MAX);
}

int verb_ls(const struct command *command, struct error *error) {
    return control_show(command, "names", print_names, error);
}

int verb_rm(const struct command *command, struct error *error) {
    g_autoptr(pp_client) client = NULL;
    if (connection_open(command, NAMED_ARRAYS_NEED, &client, error) < 0)
        return error->code;
    const char *name;
    for (unsigned i = 0; (name = array_name(command, i)); i++)
        error_from_client(error, pp_array_unpublish(client, name));
    if (!error->code)
        command_acknowledge(command);
    return error->code;
}
