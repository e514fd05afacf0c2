#include "proto/message.h"

#include <string.h>

#define VERB_WORD(id, name) #name,
static const char *const verb_words[] = {"", VERBS(VERB_WORD) NULL};
const char *const device_words[] = {"auto", "cpu", "gpu", NULL};
const char *const access_words[] = {"", "read", "write", "update", NULL};
const char *const role_words[] = {"value", "input", "updated", "filled", "result", "result_array", NULL};

// X(kind, what the error calls it)
#define KINDS(X)                              \
    X(choice, "one of its known words")       \
    X(flag, "true or false")                  \
    X(integer, "an integer")                  \
    X(text, "text without NUL bytes")         \
    X(number, "a number")                     \
    X(bytes, "bytes")                         \
    X(integers, "a list of up to 4 integers") \
    X(items, "a list of up to 64 maps")

#define KIND_ID(kind, noun) KIND_##kind,
enum kind { KINDS(KIND_ID) };

struct key {
    const char *name; // NULL ends a table
    size_t length;
    enum kind kind;
    size_t offset;
    const char *const *words;
};

#define WORDS_choice(key) key##_words
#define WORDS_flag(key) NULL
#define WORDS_integer(key) NULL
#define WORDS_text(key) NULL
#define WORDS_number(key) NULL
#define WORDS_bytes(key) NULL
#define WORDS_integers(key) NULL
#define WORDS_items(key) NULL
#define KEY(owner, kind, key) \
    {#key, sizeof #key - 1, KIND_##kind, offsetof(struct owner, key), WORDS_##kind(key)},
#define ITEM_KEY(kind, key) KEY(item, kind, key)
#define MESSAGE_KEY(kind, key) KEY(message, kind, key)
static const struct key item_keys[] = {ITEM_FIELDS(ITEM_KEY){0}},
                        message_keys[] = {MESSAGE_FIELDS(MESSAGE_KEY){0}};

// Decoding

// msgpack-c allocates by the counts that a message declares, so they are added up first.
enum { MAX_OBJECTS = 4096 };

// The formats from 0xc0 to 0xdf: bytes of a declared count, bytes that follow anyway, and objects per count,
// where 0 means that the count is of bytes.
static const struct format {
    uint8_t count_size, fixed_size, objects;
} formats[32] = {
    [0x04] = {1}, {2},       {4},                     // bin
    {1, 1},       {2, 1},    {4, 1},                  // ext
    {0, 4},       {0, 8},                             // float
    {0, 1},       {0, 2},    {0, 4}, {0, 8},          // uint
    {0, 1},       {0, 2},    {0, 4}, {0, 8},          // int
    {0, 2},       {0, 3},    {0, 5}, {0, 9}, {0, 17}, // fixext
    {1},          {2},       {4},                     // str
    {2, 0, 1},    {4, 0, 1},                          // array
    {2, 0, 2},    {4, 0, 2},                          // map
};

static bool is_one_bounded_object(const uint8_t *bytes, size_t size) {
    uint64_t at = 0, declared = 1;
    for (uint64_t seen = 0; seen < declared; seen++) {
        if (at >= size || declared > MAX_OBJECTS)
            return false;
        unsigned tag = bytes[at++];
        if (tag < 0x80 || tag >= 0xe0)
            continue;
        struct format format =
            tag >= 0xc0 ? formats[tag - 0xc0] : (struct format){0, 0, tag < 0x90 ? 2 : tag < 0xa0};
        uint64_t count = tag >= 0xc0 ? 0 : tag & (tag < 0xa0 ? 0x0f : 0x1f);
        if (size - at < format.count_size)
            return false;
        for (int i = 0; i < format.count_size; i++)
            count = count << 8 | bytes[at++];
        at += format.fixed_size + (format.objects ? 0 : count);
        declared += format.objects * count;
    }
    return at == size;
}

struct decoder {
    msgpack_zone *zone;
    struct error *error;
};

static int decode_map(struct decoder *decoder, const msgpack_object *map, const struct key *keys,
                      void *record);

// Each decode_KIND gives 0 or an error. PP_EPROTO needs no message, as decode_map supplies one.

static bool spells(const msgpack_object *object, const char *word, size_t length) {
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == length &&
           memcmp(object->via.str.ptr, word, length) == 0;
}

static int decode_choice(const msgpack_object *object, const char *const *words, wire_choice *choice) {
    for (*choice = 0; words[*choice]; ++*choice)
        if (spells(object, words[*choice], strlen(words[*choice])))
            return 0;
    return PP_EPROTO;
}

static int decode_integer(const msgpack_object *object, wire_integer *integer) {
    *integer = object->via.i64;
    bool fits = object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                (object->type == MSGPACK_OBJECT_POSITIVE_INTEGER && object->via.u64 <= INT64_MAX);
    return fits ? 0 : PP_EPROTO;
}

static int decode_number(const msgpack_object *object, wire_number *number) {
    *number = *object;
    switch (object->type) {
    case MSGPACK_OBJECT_BOOLEAN:
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64: return 0;
    default: return PP_EPROTO;
    }
}

static int decode_bytes(struct decoder *decoder, const msgpack_object *object, wire_bytes *bytes) {
    if (object->type != MSGPACK_OBJECT_STR && object->type != MSGPACK_OBJECT_BIN)
        return PP_EPROTO;
    size_t size = object->via.bin.size;
    char *copy = msgpack_zone_malloc(decoder->zone, size + 1);
    if (!copy)
        return error_set(decoder->error, PP_ENOMEM, "out of memory");
    memcpy(copy, object->via.bin.ptr, size);
    copy[size] = '\0';
    *bytes = (wire_bytes){copy, size};
    return 0;
}

static int decode_text(struct decoder *decoder, const msgpack_object *object, wire_text *text) {
    wire_bytes bytes = {"", 0};
    int status = decode_bytes(decoder, object, &bytes);
    *text = bytes.data;
    return strlen(*text) == bytes.size ? status : PP_EPROTO;
}

static int decode_integers(const msgpack_object *object, wire_integers *integers) {
    if (object->type != MSGPACK_OBJECT_ARRAY || object->via.array.size > MAX_RANK)
        return PP_EPROTO;
    integers->count = (int)object->via.array.size;
    int status = 0;
    for (int i = 0; status == 0 && i < integers->count; i++)
        status = decode_integer(&object->via.array.ptr[i], &integers->at[i]);
    return status;
}

static int decode_items(struct decoder *decoder, const msgpack_object *object, wire_items *items) {
    if (object->type != MSGPACK_OBJECT_ARRAY || object->via.array.size > MAX_PARAMETERS)
        return PP_EPROTO;
    items->count = (int)object->via.array.size;
    items->at = msgpack_zone_malloc(decoder->zone, sizeof(struct item) * object->via.array.size);
    int status = items->at ? 0 : error_set(decoder->error, PP_ENOMEM, "out of memory");
    for (int i = 0; status == 0 && i < items->count; i++) {
        items->at[i] = (struct item){0};
        status = decode_map(decoder, &object->via.array.ptr[i], item_keys, &items->at[i]);
    }
    return status;
}

static int decode_field(struct decoder *decoder, const struct key *key, const msgpack_object *object,
                        void *field) {
    switch (key->kind) {
    case KIND_choice: return decode_choice(object, key->words, field);
    case KIND_integer: return decode_integer(object, field);
    case KIND_number: return decode_number(object, field);
    case KIND_text: return decode_text(decoder, object, field);
    case KIND_bytes: return decode_bytes(decoder, object, field);
    case KIND_integers: return decode_integers(object, field);
    case KIND_items: return decode_items(decoder, object, field);
    case KIND_flag:
        if (object->type != MSGPACK_OBJECT_BOOLEAN)
            break;
        *(wire_flag *)field = object->via.boolean;
        return 0;
    }
    return PP_EPROTO;
}

static int decode_map(struct decoder *decoder, const msgpack_object *map, const struct key *keys,
                      void *record) {
#define KIND_NOUN(kind, noun) noun,
    static const char *const nouns[] = {KINDS(KIND_NOUN)};
    if (map->type != MSGPACK_OBJECT_MAP)
        return PP_EPROTO;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object *name = &map->via.map.ptr[i].key, *value = &map->via.map.ptr[i].val;
        if (name->type != MSGPACK_OBJECT_STR)
            return error_set(decoder->error, PP_EPROTO, "a message's keys must be text");
        const struct key *key = keys;
        while (key->name && !spells(name, key->name, key->length))
            key++;
        if (!key->name)
            return error_set(decoder->error, PP_EPROTO, "a message has the unknown key '%.*s'",
                             name->via.str.size < 64 ? (int)name->via.str.size : 64, name->via.str.ptr);
        int status = value->type == MSGPACK_OBJECT_NIL
                         ? 0
                         : decode_field(decoder, key, value, (char *)record + key->offset);
        if (status < 0)
            return error_set(decoder->error, status, "'%s' must be %s", key->name, nouns[key->kind]);
    }
    return 0;
}

int message_decode(const char *bytes, size_t size, msgpack_zone *zone, struct message *message,
                   struct error *error) {
    *message = (struct message){0};
    msgpack_object map;
    if (!is_one_bounded_object((const uint8_t *)bytes, size) ||
        msgpack_unpack(bytes, size, NULL, zone, &map) != MSGPACK_UNPACK_SUCCESS ||
        map.type != MSGPACK_OBJECT_MAP)
        return error_set(error, PP_EPROTO, "a message must be one whole msgpack map, of at most %d objects",
                         MAX_OBJECTS);
    return decode_map(&(struct decoder){zone, error}, &map, message_keys, message);
}

// Encoding. A failure is left in the queue.

static int append(void *queue, const char *bytes, size_t size) {
    if (size == 1) // most are, and a constant size is copied in line
        queue_append(queue, bytes, 1);
    else
        queue_append(queue, bytes, size);
    return 0;
}

static inline bool is_set(enum kind kind, const void *field) {
    switch (kind) {
    case KIND_choice: return *(const wire_choice *)field;
    case KIND_flag: return *(const wire_flag *)field;
    case KIND_integer: return *(const wire_integer *)field;
    case KIND_text: return *(const wire_text *)field;
    case KIND_number: return ((const wire_number *)field)->type != MSGPACK_OBJECT_NIL;
    case KIND_bytes: return ((const wire_bytes *)field)->data;
    case KIND_integers: return ((const wire_integers *)field)->count;
    case KIND_items: return ((const wire_items *)field)->count;
    }
    return false;
}

// A bit for each field that is set. Spelled out, this is a few instructions a field.
#define NOTE_FIELD(kind, key) set |= (uint64_t)is_set(KIND_##kind, &record->key) << position++;
_Static_assert(sizeof message_keys / sizeof *message_keys <= 64, "a message's fields fit a mask");

static uint64_t item_fields(const struct item *record) {
    uint64_t set = 0, position = 0;
    ITEM_FIELDS(NOTE_FIELD)
    return set;
}

static uint64_t message_fields(const struct message *record) {
    uint64_t set = 0, position = 0;
    MESSAGE_FIELDS(NOTE_FIELD)
    return set;
}

static void encode_map(msgpack_packer *packer, const struct key *keys, const void *record, uint64_t set);

static void encode_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void encode_integers(msgpack_packer *packer, const wire_integers *integers) {
    msgpack_pack_array(packer, (size_t)integers->count);
    for (int i = 0; i < integers->count; i++)
        msgpack_pack_int64(packer, integers->at[i]);
}

static void encode_items(msgpack_packer *packer, const wire_items *items) {
    msgpack_pack_array(packer, (size_t)items->count);
    for (int i = 0; i < items->count; i++)
        encode_map(packer, item_keys, &items->at[i], item_fields(&items->at[i]));
}

static void encode_field(msgpack_packer *packer, const struct key *key, const void *field) {
    const wire_bytes *bytes = field;
    switch (key->kind) {
    case KIND_choice: encode_text(packer, key->words[*(const wire_choice *)field]); break;
    case KIND_flag: msgpack_pack_true(packer); break;
    case KIND_integer: msgpack_pack_int64(packer, *(const wire_integer *)field); break;
    case KIND_text: encode_text(packer, *(const wire_text *)field); break;
    case KIND_number: msgpack_pack_object(packer, *(const wire_number *)field); break;
    case KIND_bytes: msgpack_pack_bin_with_body(packer, bytes->data, bytes->size); break;
    case KIND_integers: encode_integers(packer, field); break;
    case KIND_items: encode_items(packer, field); break;
    }
}

static void encode_map(msgpack_packer *packer, const struct key *keys, const void *record, uint64_t set) {
    msgpack_pack_map(packer, (size_t)__builtin_popcountll(set));
    for (; set; set &= set - 1) {
        const struct key *key = &keys[__builtin_ctzll(set)];
        msgpack_pack_str_with_body(packer, key->name, key->length);
        encode_field(packer, key, (const char *)record + key->offset);
    }
}

void message_encode(struct queue *queue, const struct route *route, const struct message *message) {
    size_t mark = frame_begin(queue, route);
    encode_map(&(msgpack_packer){queue, append}, message_keys, message, message_fields(message));
    frame_end(queue, mark);
}

void object_encode(struct queue *queue, const struct route *route, const msgpack_object *object) {
    size_t mark = frame_begin(queue, route);
    msgpack_pack_object(&(msgpack_packer){queue, append}, *object);
    frame_end(queue, mark);
}

struct message message_of_error(const struct error *error) {
#define ERROR_NAME(code, number, name) [-(number)] = (name),
    static const char *const names[] = {PP_ERRORS(ERROR_NAME)};
    return (struct message){.code = error->code, .error = names[-error->code], .message = error->message};
}
