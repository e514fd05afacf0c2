// The rows of OPERATORS that kernels/skeletons/math implements. Programs call them by these names.
#pragma once

#define MATH_FUNCTIONS(X)
