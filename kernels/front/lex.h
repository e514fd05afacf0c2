// From text to tokens.
#pragma once

#include "kernels/front/source.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_SYMBOL, // punctuation, or a reserved word
    TOKEN_NUMBER,
    TOKEN_STRING,
};

struct literal {
    const struct type *type;
    union {
        uint64_t integer; // little-endian, so that it reads as any narrower type too
        double f64;
        float f32;
    };
    bool bare; // it has no suffix
};

struct token {
    enum token_kind kind;
    struct location at;
    const char *start; // in the source
    const char *text;  // a name's or a symbol's spelling, or a string's contents
    const struct literal *literal;
};

// Appends a source's tokens to a GArray of them, and then a TOKEN_END.
int lex(const struct source *source, struct arena *arena, GArray *tokens, struct error *error);
