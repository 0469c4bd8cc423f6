"""Tail probabilities of weighted sums of rank scores, by the saddlepoint approximation.

A motif's score is a sum over its genes. Where a few genes carry it, or a few reads, its tails are heavier than normal.
With K the sum's cumulant generating function, the signed root

    r(z) = sign(z) √(2 max_θ (θ z - K(θ)))

is close to a normal deviate even then. K adds up over genes, so each motif's genes are binned by the size of their
steps, K is a product of those bins with a fixed matrix, and r is tabulated once per motif and direction.
"""

from functools import cache

import numpy as np

from motivity._numerics.methods.adjusted._gene_laws import LOGISTIC_VARIANCE, GeneLaws
from motivity._numerics.methods.adjusted._product import Product
from motivity._storage import Block
from motivity._utils import inlined, kernel

# Sizes and deviates share one grid, on which 1 + x doubles every four knots. A float's leading bits then index it.
_KNOT_BITS = 2
_N_KNOTS = 56
_MANTISSA_BITS = 23
_FRACTION_BITS = _MANTISSA_BITS - _KNOT_BITS
_BITS_OF_ONE = int(np.float32(1).view(np.int32))
_KNOTS = (_BITS_OF_ONE + (np.arange(_N_KNOTS, dtype=np.int32) << _FRACTION_BITS)).view(np.float32) - 1
_LARGEST = np.float32(0.999) * _KNOTS[-1]
"""Larger values are clipped to this, so that each has a knot above it."""
_KNOTS_PER_SD = 16
"""Steps are measured in sixteenths of the sum's standard deviation; smaller ones are all but normal."""

_TILTS = np.exp2(np.arange(-72, 56) / 8).astype(np.float32)
"""The values of θ that are tried. Neighbours differ by 9%, which leaves r at most 0.1% short."""
_LARGEST_EXPONENT = 60
"""Keeps K finite in float32."""
_LARGEST_SCORE = 12
"""No rank score exceeds this among 80,000 genes, so the logistic law's steps end here."""
_LOGISTIC_NODES = 12
_LOGISTIC_SD = LOGISTIC_VARIANCE**0.5
_MOTIFS_AT_ONCE = 1024

_ALLOWANCE = np.float32(2 * np.log(2))
"""Added to r², which halves p. A skewed sum has one heavy tail, not two, and r overstates a logistic tail as much."""

# Nobody needs p < 1e-15 to be exact, and the raw deviate measures a strong effect better. So the correction fades out.
_FADE_START = 8
_FADE_END = 10

# The kinds of step.
_UP = 0
_DOWN = 1
_LOGISTIC = 2
_N_KINDS = 3

_N_DIRECTIONS = 2
"""Each table has a half for positive deviates, and then one for negative ones."""


class Tails:
    """Turns the raw deviates of the predictors `diag(scales) @ rows`, genes × motifs, into normal ones.

    `is_skewed` is for the deviates of `_extremity`, whose genes have exponential scores in place of logistic ones.
    """

    def __init__(self, rows: Block, scales: np.ndarray, laws: GeneLaws, *, is_skewed: bool = False) -> None:
        # Such a score is heavy in whichever direction it is tested.
        self._allowance = np.float32(0) if is_skewed else _ALLOWANCE
        n_motifs = rows.n_genes
        squares = rows.column_sums(scales**2, power=2)
        squares[squares == 0] = 1
        variances = rows.column_sums(scales**2 * laws.variances, power=2) / squares
        steps = (scales * laws.steps * _KNOTS_PER_SD).astype(np.float32)
        heavy_variances = scales**2 * laws.heavy_variances
        self._roots = np.empty((n_motifs, _N_DIRECTIONS, _N_KNOTS), np.float32)
        cursors = rows.indptr[:-1].copy()
        for first in range(0, n_motifs, _MOTIFS_AT_ONCE):
            part = slice(first, first + _MOTIFS_AT_ONCE)
            inverse_norms = (squares[part] ** -0.5).astype(np.float32)
            bins = _bin_steps(rows, cursors, first, inverse_norms, steps, heavy_variances, laws.is_sparse)
            excess = _excess_cumulants(is_skewed)(Block.of(bins / squares[part, None]))
            _tabulate_roots(excess, variances[part], self._roots[part])

    def __call__(self, z: np.ndarray, step_ratios: np.ndarray, freedom: float = np.inf) -> np.ndarray:
        """Correct observations × motifs deviates, which are positive where the motif's genes rank low.

        `step_ratios` is each observation's size of step over its noise, relative to a typical observation's.
        `freedom` is the degrees of freedom of the noise, if it was estimated apart from the motif's own genes.
        """
        z = np.ascontiguousarray(z, np.float32)
        return _correct(z, self._roots, step_ratios.astype(np.float32), np.float32(1 / freedom), self._allowance)


@inlined
def faded(corrected: np.float32, raw: np.float32) -> np.float32:
    """Return the corrected deviate, or the raw one where both are beyond doubt. The passage is monotone."""
    share = (abs(corrected) - np.float32(_FADE_START)) * np.float32(1 / (_FADE_END - _FADE_START))
    share = min(max(share, np.float32(0)), np.float32(1))
    return corrected + share * (raw - corrected)


@inlined
def _locate(value: np.float32) -> tuple[np.uint32, np.float32]:
    """Return the knot below a value that is not negative, and how far it lies towards the next."""
    one_more = np.float32(np.float32(1) + min(value, _LARGEST))
    bits = np.uint32(one_more.view(np.int32) - _BITS_OF_ONE)
    fraction = np.float32(np.int32(bits & (2**_FRACTION_BITS - 1))) * np.float32(2.0**-_FRACTION_BITS)
    return np.uint32(bits >> _FRACTION_BITS), fraction


@cache
def _excess_cumulants(is_skewed: bool) -> Product:
    """Return what a unit of variance in each bin adds to a normal K, at each tilt of each direction."""

    def of_poisson(tilted_steps: np.ndarray) -> np.ndarray:
        x = np.minimum(tilted_steps, _LARGEST_EXPONENT)
        of_normal = 0.5
        return np.divide(np.expm1(x) - x, x**2, out=np.full(x.shape, of_normal), where=x != 0) - of_normal

    tilted = np.outer(_KNOTS / _KNOTS_PER_SD, _TILTS.astype(float))
    along = of_poisson(tilted)
    against = of_poisson(-tilted)
    nodes, weights = np.polynomial.legendre.leggauss(_LOGISTIC_NODES)
    sizes = (nodes + 1) * _LARGEST_SCORE / 2
    if is_skewed:
        # The exponential law is a sum of Poisson steps of one sign, whose variance has the density x / e^x.
        shares = weights * sizes / np.exp(sizes)
        of_steps = of_poisson(tilted[..., None] * sizes * _LOGISTIC_SD)
    else:
        # The logistic law's steps have either sign, and the density is x / (e^x - 1).
        shares = weights * sizes / np.expm1(sizes)
        of_steps = (of_poisson(tilted[..., None] * sizes) + of_poisson(-tilted[..., None] * sizes)) / 2
    of_ranks = of_steps @ shares / shares.sum()
    # The rows are the kinds of step, and the columns the directions.
    excess = np.block([[along, against], [against, along], [of_ranks, of_ranks]])
    return Product(Block.of(excess * np.tile(_TILTS, _N_DIRECTIONS) ** 2))


@kernel
def _bin_steps(
    rows: Block,
    cursors: np.ndarray,
    first: int,
    inverse_norms: np.ndarray,
    steps: np.ndarray,
    variances: np.ndarray,
    is_sparse: np.ndarray,
) -> np.ndarray:
    """Sum the variance of the motifs from `first` on by kind and size of step, and move each row's cursor past them."""
    bins = np.zeros((len(inverse_norms), _N_KINDS * _N_KNOTS))
    stop = first + len(inverse_norms)
    for gene in range(len(cursors)):
        if variances[gene] == 0:
            continue
        entry = np.uint64(cursors[gene])
        end = np.uint64(rows.indptr[gene + 1])
        step = steps[gene]
        gene_variance = variances[gene]
        # A detected gene ranks high, which lowers the deviate if its weight is positive.
        if_positive = np.uint32(_N_KNOTS * (_DOWN if is_sparse[gene] else _LOGISTIC))
        if_negative = np.uint32(_N_KNOTS * (_UP if is_sparse[gene] else _LOGISTIC))
        while entry < end and rows.indices[entry] < stop:
            motif = np.uint32(rows.indices[entry] - first)
            weight = rows.data[entry]
            knot, fraction = _locate(abs(weight) * step * inverse_norms[motif])
            place = np.uint32(knot + (if_positive if weight > 0 else if_negative))
            variance = gene_variance * weight * weight
            bins[motif, place] += variance * (1 - fraction)
            bins[motif, np.uint32(place + 1)] += variance * fraction
            entry += np.uint64(1)
        cursors[gene] = entry
    return bins


@kernel
def _tabulate_roots(excess: np.ndarray, variances: np.ndarray, roots: np.ndarray) -> None:
    """Write |r| at each knot. It never exceeds the knot: a tail is not taken for lighter than normal."""
    cumulants = np.empty(len(_TILTS))
    for motif in range(len(roots)):
        for direction in range(_N_DIRECTIONS):
            first = direction * len(_TILTS)
            for tilt in range(len(_TILTS)):
                cumulants[tilt] = 0.5 * variances[motif] * _TILTS[tilt] ** 2 + excess[motif, first + tilt]
            best = 0
            for knot in range(_N_KNOTS):
                z = np.float64(_KNOTS[knot])
                # K is convex, so the best tilt only grows with z.
                while best + 1 < len(_TILTS) and (
                    z * (_TILTS[best + 1] - _TILTS[best]) > cumulants[best + 1] - cumulants[best]
                ):
                    best += 1
                rate = max(z * _TILTS[best] - cumulants[best], 0.0)
                roots[motif, direction, knot] = min(np.sqrt(2 * rate), z)


@kernel
def _correct(
    z: np.ndarray, roots: np.ndarray, step_ratios: np.ndarray, inverse_freedom: np.float32, allowance: np.float32
) -> np.ndarray:
    """Interpolate each deviate's root in the table. Each step has its own loop, so that it can be vectorised."""
    corrected = np.empty_like(z)
    table = roots.reshape(roots.size)
    places = np.empty(z.shape[1], np.uint32)
    fractions = np.empty(z.shape[1], np.float32)
    for row in range(len(z)):
        raw = z[row]
        out = corrected[row]
        # With steps ρ times as large and ρ² times as rare, the root is r(ρ z) / ρ.
        ratio = step_ratios[row]
        inverse_ratio = np.float32(1) / ratio
        for motif in range(len(raw)):
            knot, fractions[motif] = _locate(abs(raw[motif]) * ratio)
            places[motif] = knot + _N_KNOTS * (_N_DIRECTIONS * motif + (raw[motif] < 0))
        for motif in range(len(raw)):
            below = table[places[motif]]
            out[motif] = below + fractions[motif] * (table[np.uint32(places[motif] + 1)] - below)
        for motif in range(len(raw)):
            magnitude = abs(raw[motif])
            root = out[motif] * inverse_ratio
            root = np.sqrt(root * root + allowance)
            # Student's t as a normal deviate, to first order. Where the sum's own tail is heavier, it hardly adds.
            student = magnitude / np.sqrt(np.sqrt(np.float32(1) + magnitude * magnitude * inverse_freedom))
            out[motif] = np.copysign(faded(min(root, student), magnitude), raw[motif])
    return corrected
