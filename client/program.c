#include "client/client.h"

struct pp_program {
    struct handle handle;
    int64_t id;
};

static void program_release(struct handle *handle) {
    client_free_remote(handle->client, ((pp_program *)handle)->id);
}

static const struct handle_class program_class = {program_release};

int program_adopt(pp_client *client, int64_t id, pp_program **program) {
    pp_program *made = handle_new(client, &program_class, sizeof *made);
    if (!made) {
        client_free_remote(client, id);
        return PP_ENOMEM;
    }
    made->id = id;
    *program = made;
    return 0;
}

int64_t program_id(const pp_program *program) {
    return program ? program->id : 0;
}

int pp_program_new(pp_client *client, const char *name, const char *source, size_t length,
                   pp_program **program) {
    if (length > MAX_REQUEST_SIZE)
        return FAIL(PP_ELIMIT, "a program of %zu bytes is past the limit source_bytes", length);
    SCOPED_REQUEST request = {0};
    int status = client_ask(client, &(struct message){VERB_PROGRAM, .name = name, .source = {source, length}},
                            &request);
    return status < 0 ? status : program_adopt(client, request.reply.handle, program);
}

void pp_program_free(pp_program *program) {
    handle_unref(program);
}
