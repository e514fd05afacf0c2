// Requests and replies are msgpack maps. Their keys are listed here once; docs/protocol.md says which verb
// takes which. A field that is zero is left out, and a key that is left out or nil reads as zero.
#pragma once

#include "proto/frame.h"
#include "proto/limits.h"

#include <msgpack.h>

enum { PROTOCOL_VERSION = 1 };

// X(ID, name)
#define VERBS(X)            \
    X(ATTACH, attach)       \
    X(NEW, new)             \
    X(MAP, map)             \
    X(SEGMENT, segment)     \
    X(FREE, free)           \
    X(PUBLISH, publish)     \
    X(OPEN, open)           \
    X(UNPUBLISH, unpublish) \
    X(PROGRAM, program)     \
    X(DESCRIBE, describe)   \
    X(IDENTITY, identity)   \
    X(GRAPH, graph)         \
    X(EXTEND, extend)       \
    X(PREPARE, prepare)     \
    X(RUN, run)             \
    X(WATCH, watch)         \
    X(CANCEL, cancel)       \
    X(PING, ping)           \
    X(STATUS, status)       \
    X(NAMES, names)         \
    X(TRACE, trace)         \
    X(JOBS, jobs)           \
    X(METRICS, metrics)

#define VERB_ID(id, name) VERB_##id,
enum verb { VERB_NONE, VERBS(VERB_ID) VERB_COUNT };
#undef VERB_ID

// A `choice` travels as a word from the list NAME_words, and is that word's position here. The positions of
// these three are the values of pp_device, pp_access and pp_role.
extern const char *const device_words[], *const access_words[], *const role_words[];

// The kinds of field.
typedef int wire_choice;
typedef bool wire_flag;
typedef int64_t wire_integer;
typedef const char *wire_text;      // without NUL bytes
typedef msgpack_object wire_number; // any number, or a boolean

typedef struct {
    const void *data; // aligned to 8 once decoded
    size_t size;
} wire_bytes;

typedef struct {
    int count;
    int64_t at[MAX_RANK];
} wire_integers;

typedef struct {
    struct item *at;
    int count; // up to MAX_PARAMETERS
} wire_items;

// An argument, a result or a parameter. X(kind, key)
#define ITEM_FIELDS(X)                                       \
    X(text, name)                                            \
    X(text, type)                                            \
    X(integer, array) /* a handle */                         \
    X(integers, rows) /* [lo, hi] of it */                   \
    X(integers, shape)                                       \
    X(bytes, data)   /* a value, or with `shape` an array */ \
    X(number, value) /* a bare number */                     \
    X(choice, role)                                          \
    X(integer, rank)                                         \
    X(flag, optional)                                        \
    X(text, variable) /* of a graph that is being built */

#define MESSAGE_FIELDS(X)                                                  \
    X(choice, verb)                                                        \
    X(text, entry)                                                         \
    X(items, arguments)                                                    \
    X(items, results)                                                      \
    X(choice, device)                                                      \
    X(integer, program) /* a handle */                                     \
    X(integer, handle)  /* of an array, a mapping or a program */          \
    X(integers, lo)                                                        \
    X(integers, hi)                                                        \
    X(integers, rows)                                                      \
    X(choice, access)                                                      \
    X(integer, segment)                                                    \
    X(integer, size)                                                       \
    X(integer, offset)                                                     \
    X(text, type)                                                          \
    X(integers, shape)                                                     \
    X(text, name)                                                          \
    X(integer, mode)                                                       \
    X(flag, read_only)                                                     \
    X(bytes, source)                                                       \
    X(text, op)                                                            \
    X(bytes, data)                                                         \
    X(items, parameters)                                                   \
    X(items, temporaries)                                                  \
    X(integers, edge)                                                      \
    X(text, printed)                                                       \
    X(text, text)                                                          \
    X(text, explanation)                                                   \
    X(flag, explain)                                                       \
    X(flag, unfused)                                                       \
    X(integer, priority)                                                   \
    X(integer, deadline_ms)                                                \
    X(text, token)      /* makes a job run at most once */                 \
    X(integer, request) /* the id of this connection's `run` */            \
    X(integer, job)     /* a job's number in the whole daemon */           \
    X(integer, version)                                                    \
    X(integer, gpus)                                                       \
    X(integer, code) /* a failed reply's PP_E* code, its name and cause */ \
    X(text, error)                                                         \
    X(text, message)

#define WIRE_MEMBER(kind, key) wire_##kind key;
struct item {
    ITEM_FIELDS(WIRE_MEMBER)
};

struct message {
    MESSAGE_FIELDS(WIRE_MEMBER)
};
#undef WIRE_MEMBER

// All that the message points to is in `zone`, whose use is bounded by the size of the bytes.
int message_decode(const char *bytes, size_t size, msgpack_zone *zone, struct message *message,
                   struct error *error);

// Each appends a whole frame.
void message_encode(struct queue *queue, const struct route *route, const struct message *message);
void object_encode(struct queue *queue, const struct route *route, const msgpack_object *object);

// The reply that reports an error. It borrows the error's text.
struct message message_of_error(const struct error *error);
