// What the front end refuses, besides what proto/limits.h says. These are macros so that messages can quote
// them.
#pragma once

#define MAX_SOURCE_MIB 4
#define MAX_TOKENS 2000000
#define MAX_WORD 255 // characters in a name or a number

#define MAX_TYPE_PARTS 2048 // fields and dimensions in a type, with those of the types in it
#define MAX_GENERICS 16
#define MAX_CASES 1024
#define MAX_FORMAT 4096 // bytes in a format of printf
#define MAX_WIDTH 256   // of one of its conversions

// Checking a call goes into the function called, so nesting adds up along a chain of calls. This bounds the
// stack.
#define MAX_TOTAL_NESTING 1024

// Operations, with each call replaced by the function's body, and each launch of a graph by that graph's.
#define MAX_KERNEL_WEIGHT 250000
#define MAX_GRAPH_WEIGHT 4000000

#define MAX_INSTANCES \
    65536 // functions, types and constants of one program, each choice of generic arguments apart
#define MAX_PROGRAM_MIB 256 // their memory
#define MAX_SHARED_MIB 32   // past this, the standard program keeps no more instances for other programs
