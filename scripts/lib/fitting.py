"""What the scripts that fit polynomials share."""
from itertools import groupby

from mpmath import cos, lu_solve, matrix, mp, mpf, pi, polyval

SAMPLES, EXCHANGES = 400, 12
# Rounding a later coefficient does too little harm to be worth another fit.
REFITTED = 3


def rounded(number, bits):
    with mp.workprec(bits):
        return +mpf(number)


def literal(number, bits):
    """The shortest text that rounds to the same float."""
    texts = (f"{float(rounded(number, bits)):.{digits}e}" for digits in range(17))
    text = next(text for text in texts if rounded(text, bits) == rounded(number, bits))
    return text.replace("e+0", "e").replace("e-0", "e-")


def minimax(function, weight, interval, terms, bits):
    """The coefficients, lowest first, that make the greatest weighted error least, and that error."""
    low, high = map(mpf, interval)
    nodes = [low + (high - low) * (1 - cos(pi * (k + 0.5) / SAMPLES)) / 2 for k in range(SAMPLES)]
    exact = samples = [(x, function(x), weight(x)) for x in nodes]
    coefficients = []
    for _ in range(min(REFITTED, terms)):
        first, *rest = remez(samples, terms - len(coefficients))
        coefficients.append(rounded(first, bits))
        # The later terms make up for that rounding.
        samples = [(x, (y - coefficients[-1]) / x, w * abs(x)) for x, y, w in samples]
    coefficients += [rounded(it, bits) for it in rest]
    return coefficients, max(map(abs, errors(exact, coefficients)))


def errors(samples, coefficients):
    return [(polyval(coefficients[::-1], x) - y) * w for x, y, w in samples]


def remez(samples, terms):
    """Levels the error at some of the samples, and moves those to the error's peaks."""
    chosen = [int((k + 0.6) / (terms + 1.1) * SAMPLES) for k in range(terms + 1)]
    for _ in range(EXCHANGES):
        points = [samples[k] for k in chosen]
        rows = [[x**power for power in range(terms)] + [(-1) ** k / w] for k, (x, _, w) in enumerate(points)]
        *coefficients, level = lu_solve(matrix(rows), [y for _, y, _ in points])
        error = errors(samples, coefficients)
        size = lambda k: abs(error[k])
        high = (k for k in range(SAMPLES) if size(k) > 0.99 * abs(level))
        chosen = [max(run, key=size) for _, run in groupby(high, lambda k: error[k] > 0)]
        while len(chosen) > terms + 1:
            chosen.remove(min(chosen[0], chosen[-1], key=size))
    return coefficients
