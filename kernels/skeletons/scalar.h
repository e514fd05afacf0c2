// The language's arithmetic on scalars, for generated code and the evaluator alike. Nothing here is
// undefined, but an integer divisor must not be zero. Generated code takes only the parts that it needs.
#ifndef SKELETON_SCALAR_H
#define SKELETON_SCALAR_H

#include "kernels/skeletons/math/math.h"

#include "kernels/skeletons/complex.h"
#include "kernels/skeletons/convert.h"
#include "kernels/skeletons/real.h"

#endif
