// <math.h> for generated code, with the same bits on every device: the functions use only operations that
// IEEE 754 defines exactly. They choose between values and do not branch, so that loops around them
// vectorize.
//
// Each is written once, for a type REAL, in files that are included once for f32 and once for f64.
#ifndef SKELETON_MATH_H
#define SKELETON_MATH_H

#include "kernels/skeletons/base.h"
#include "kernels/skeletons/math/coefficients.h"
#include "kernels/skeletons/math/quadrant.h"

// A function for rare arguments, which may branch and loop. A vectorized caller runs it lane by lane,
// provided that it makes the call unconditionally.
#if defined __CUDACC__ || defined __clang__
#define BY_LANE FUNCTION
#else
#define BY_LANE OUTLINE __attribute__((const, simd("notinbranch")))
#endif

#define MATH_PASTE(name, type) name##_##type
#define MATH_NAME(name, type) MATH_PASTE(name, type)
#define F(name) MATH_NAME(name, REAL)

#define REAL f32
#define BITS u32
#define BY_TYPE(single, twice) single
#include "kernels/skeletons/math/functions.h"
#undef REAL
#undef BITS
#undef BY_TYPE

#define REAL f64
#define BITS u64
#define BY_TYPE(single, twice) twice
#include "kernels/skeletons/math/functions.h"
#undef REAL
#undef BITS
#undef BY_TYPE

#undef F

#endif
