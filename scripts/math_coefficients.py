#!/usr/bin/env python3
"""Prints kernels/skeletons/math/coefficients.h. Needs mpmath.

    scripts/math_coefficients.py | clang-format --assume-filename=x.h > kernels/skeletons/math/coefficients.h

Each polynomial is the shortest minimax fit whose error, weighted by its share of the final result, is below a
fraction of the type's rounding error.
"""

from itertools import count, groupby

from mpmath import mp, mpf

mp.prec = 400
PRECISION = {"f32": 24, "f64": 53}
SAMPLES = 400


def minimax(xs, ys, weights, terms):
    """Remez's exchange over the samples. Returns the coefficients, lowest first, and the largest error."""
    nodes = [i * (len(xs) - 1) // terms for i in range(terms + 1)]
    for _ in range(12):
        rows = [[xs[n] ** j for j in range(terms)] + [(-1) ** i / weights[n]] for i, n in enumerate(nodes)]
        *coefficients, _ = mp.lu_solve(rows, [ys[n] for n in nodes])
        errors = [(mp.polyval(coefficients[::-1], x) - ys[n]) * weights[n] for n, x in enumerate(xs)]
        size = [abs(error) for error in errors]
        signs = [error > 0 for error in errors]
        peaks = [max(run, key=size.__getitem__) for _, run in groupby(range(len(xs)), signs.__getitem__)]
        while len(peaks) > terms + 1:
            peaks.pop(0 if size[peaks[0]] < size[peaks[-1]] else -1)
        if peaks == nodes:
            break
        nodes = peaks
    return coefficients, max(size)


def fit(function, low, high, weight, bits):
    xs = [low + (high - low) * (1 - mp.cospi((i + mpf(0.5)) / SAMPLES)) / 2 for i in range(SAMPLES)]
    ys, weights = [function(x) for x in xs], [weight(x) for x in xs]
    for terms in count(2):
        coefficients, error = minimax(xs, ys, weights, terms)
        if error < mpf(2) ** -bits:
            return coefficients


def split(value, precision, parts):
    """`value` as a sum of floats, in C's hexadecimal notation."""
    for _ in range(parts):
        with mp.workprec(precision):
            part = +value
        value -= part
        digits, exponent = float(part).hex().split("p")
        yield f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def polynomial(name, comment, function, low, high, weight=lambda _: 1, bits=lambda p: p + 2, parts=1):
    print(f"\n// {comment}")
    for type_, precision in PRECISION.items():
        end = high[type_] if isinstance(high, dict) else high
        coefficients = fit(function, mpf(low), mpf(end), weight, bits(precision))
        numbers = ", ".join(number for c in coefficients for number in split(c, precision, parts))
        print(f"#define {name}_{type_} {numbers}")


def odd(name, function, end):
    def excess(z):
        return (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    comment = f"{name.lower()}(x) = x + x^3 P(x^2), for |x| <= {float(end):.3g}"
    polynomial(name, comment, excess, 0, end**2, lambda z: z / (1 + z * excess(z)))


def atanh_excess(z):
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def scaled_erfc(q):
    x = 2 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def stirling(z):
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def rgamma_even(z):
    return ((mp.rgamma(1 + mp.sqrt(z)) + mp.rgamma(1 - mp.sqrt(z))) / 2 - 1) / z


def rgamma_odd(z):
    return (mp.rgamma(1 + mp.sqrt(z)) - mp.rgamma(1 - mp.sqrt(z))) / (2 * mp.sqrt(z))


def constants():
    print("\n// Constants, as sums of ever smaller parts.")
    for name, value, parts in [
        ("LN2", mp.ln2, 2),
        ("LN10", mp.ln10, 2),
        ("LOG2E", 1 / mp.ln2, 2),
        ("LOG10E", 1 / mp.ln10, 2),
        ("HALF_PI", mp.pi / 2, 3),
        ("TWO_THIRDS", mpf(2) / 3, 2),
        ("LN_ROOT_2PI_OVER_E", (mp.log(2 * mp.pi) - 1) / 2, 2),
    ]:
        for type_, precision in PRECISION.items():
            print(f"#define {name}_{type_} {', '.join(split(value, precision, parts))}")

    print("\n// Binary fractions, 64 bits at a time. That of 2 / pi starts with its integer part.")
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(20)]
    print(f"#define QUARTER_PI_BITS {int(mp.ldexp(mp.pi, 62)):#x}")
    print(f"#define TWO_OVER_PI_BITS {', '.join(f'{word:#x}' for word in words)}")


def polynomials():
    octant = mp.pi / 4 * 1.02  # the nearest quadrant is found with a rounding error
    polynomial("EXP", "exp(x) = 1 + x + x^2 P(x), for |x| <= ln(2) / 2",
               lambda x: (mp.expm1(x) - x) / x**2, -0.347, 0.347, lambda x: abs(x) + 0.1)
    polynomial("LOG", "2 atanh(s) = 2 s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2)",
               atanh_excess, 0, 0.0295, lambda z: z / 2)
    polynomial("LOG_FINE", "The same, as 2 s + 2/3 s^3 + s^5 P(s^2)",
               lambda z: (atanh_excess(z) - mpf(2) / 3) / z, 0, 0.0295, lambda z: z * z / 2, lambda p: p + 12)
    polynomial("CBRT", "cbrt(x), roughly, for x from 1/2 to 4",
               mp.cbrt, 0.5, 4, lambda x: 1 / mp.cbrt(x), lambda _: 9)
    odd("SINH", mp.sinh, 1)
    odd("SIN", mp.sin, octant)
    polynomial("COS", "cos(x) = 1 + x^2 P(x^2), likewise",
               lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, octant**2, lambda z: z)
    odd("TAN", mp.tan, octant)
    odd("ASIN", mp.asin, 0.5)
    odd("ATAN", mp.atan, 1)
    polynomial("ERF", "erf(x) = x + x P(x^2), for |x| <= 1",
               lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1)
    polynomial("LOG_ERFC", "erf(1 + x) = 1 - exp(P(x)), until that rounds to 1",
               lambda x: mp.log(mp.erfc(1 + x)), 0, {"f32": 3, "f64": 5}, lambda x: mp.erfc(1 + x))
    polynomial("ERFC", "(1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 2) / (x + 2)), from 0 until erfc underflows",
               scaled_erfc, -1, {"f32": 9 / 13, "f64": 26 / 30})
    polynomial("STIRLING", "lgamma(x) = (x - 1/2) ln(x) - x + ln(2 pi) / 2 + P(1 / x^2) / x, for x >= 12",
               stirling, 0, 1 / 144, mp.sqrt, lambda p: p + 4)
    polynomial("GAMMA_EVEN", "1 / gamma(1 + t) = 1 + t^2 EVEN(t^2) + t ODD(t^2), for |t| <= 1/2",
               rgamma_even, 0, 0.25, mp.sqrt, lambda p: 2 * p + 2, parts=2)
    polynomial("GAMMA_ODD", "Each coefficient of these two is a pair.",
               rgamma_odd, 0, 0.25, bits=lambda p: 2 * p + 2, parts=2)


if __name__ == "__main__":
    print("// Made by scripts/math_coefficients.py. Polynomials list their lowest coefficient first.")
    print("#ifndef SKELETON_MATH_COEFFICIENTS_H\n#define SKELETON_MATH_COEFFICIENTS_H")
    constants()
    polynomials()
    print("\n#endif")
