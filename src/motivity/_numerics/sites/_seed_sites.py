"""The types of a miRNA's sites, and their strength in a transcript: each site's type times its context, summed."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from motivity._numerics.sites._context import OVERHANG, PADDING, SITE_LENGTH, Context, context_factors, joined
from motivity._numerics.sites._encoded import BASES, MASKED, Encoded, kmer_codes, reverse_complement
from motivity._numerics.sites._site_model import SiteModel, base_scores
from motivity._utils import kernel

CORE_LENGTH = 6
"""Every canonical site has a core that pairs with the miRNA's positions 2-7."""


class SiteType(IntEnum):
    """The canonical types of site, from the weakest to the strongest."""

    SIX_MER = 1
    SEVEN_MER_A1 = 2
    SEVEN_MER_M8 = 3
    EIGHT_MER = 4

    @classmethod
    def of(cls, *, has_m8: bool, has_a1: bool) -> "SiteType":
        """Classify a core by whether the base before it pairs with position 8, and the base after it is an A."""
        if has_m8:
            return cls.EIGHT_MER if has_a1 else cls.SEVEN_MER_M8
        return cls.SEVEN_MER_A1 if has_a1 else cls.SIX_MER


def seed_site(mirna: str) -> str:
    """Return the 7-mer that pairs with positions 2-8 of a miRNA, given as DNA: the m8 base, and then the core."""
    return reverse_complement(mirna[1:8])


_MOST_PER_GENE = 4.0
"""A gene's sites saturate towards this, so that a sponge or a simple repeat cannot outweigh all other targets."""

_A = BASES.index("A")
_N_CODES = MASKED + 1
_N_WINDOWS = _N_CODES**SITE_LENGTH
"""A window is the eight bases that a site would take. It may have masked ones, as at the end of a sequence."""

# Places in a window, by the position of the miRNA that they face.
_OPPOSITE_8 = 0
_OPPOSITE_7 = 1
_OPPOSITE_2 = 6
_OPPOSITE_1 = 7

_COMPOSITION_K = 4


class _Windows(NamedTuple):
    """For each window, the motifs that it is a site of."""

    starts: np.ndarray
    """Where each window's entries begin in the next two arrays."""
    motifs: np.ndarray
    strengths: np.ndarray

    @classmethod
    def of(cls, windows: np.ndarray, strengths: np.ndarray) -> Self:
        """Index motifs × candidates × bases, leaving out the candidates whose strength is zero."""
        motifs, _ = np.nonzero(strengths)
        is_site = strengths > 0
        codes = np.ravel_multi_index(tuple(windows[is_site].T), (_N_CODES,) * SITE_LENGTH)
        order = np.argsort(codes, kind="stable")
        starts = np.bincount(codes + 1, minlength=_N_WINDOWS + 1).cumsum(dtype=np.uint32)
        return cls(starts, motifs[order].astype(np.uint32), strengths[is_site][order].astype(np.float32))


class Strengths(NamedTuple):
    """What a scan of transcripts finds."""

    weights: np.ndarray
    """Genes × motifs."""
    composition: np.ndarray
    """Genes × 4-mers, each counted by the context of a site around it. Any seed's weight follows these in part."""


class SeedIndex(NamedTuple):
    """The sites of some seeds, in the UTR and in the coding sequence."""

    in_utr: _Windows
    in_coding: _Windows
    context: Context
    n_motifs: int

    @classmethod
    def of(cls, sites: np.ndarray, model: SiteModel | None = None) -> Self:
        """Index motifs × 7 base codes, opposite positions 8 to 2."""
        model = model or SiteModel()
        eight_mers = np.pad(sites, ((0, 0), (0, 1)), constant_values=_A)[:, None]

        cores = _with_any_bases(eight_mers, _OPPOSITE_8, _OPPOSITE_1)
        has_m8 = (cores == eight_mers)[..., _OPPOSITE_8]
        has_a1 = (cores == eight_mers)[..., _OPPOSITE_1]
        of_cores = _core_strengths(cores, has_m8, has_a1, model)

        # A shifted match that extends holds a core, and is counted as that.
        offset = _with_any_bases(eight_mers, _OPPOSITE_2, _OPPOSITE_1)
        of_offset = np.exp(model.offset_six_mer) * (offset != eight_mers)[..., _OPPOSITE_2]
        five_mers = _with_any_bases(eight_mers, _OPPOSITE_8, _OPPOSITE_7)
        of_five_mers = np.exp(model.five_mer_a1) * (five_mers != eight_mers)[..., _OPPOSITE_7]

        in_utr = _Windows.of(np.hstack([cores, offset, five_mers]), np.hstack([of_cores, of_offset, of_five_mers]))
        # Ribosomes sweep the coding sequence, and leave little to a match of six bases.
        in_coding = _Windows.of(cores, of_cores * (has_m8 | has_a1))
        return cls(in_utr, in_coding, Context.of(model), len(sites))

    def scan(self, sequences: Encoded) -> Strengths:
        """Weigh the sites of each gene, in its coding sequence too if it has one."""
        coding = Encoded.of([""] * len(sequences)) if sequences.coding is None else sequences.coding
        return Strengths(*_scan(sequences.codes, sequences.offsets, coding.codes, coding.offsets, self))


def _with_any_bases(eight_mers: np.ndarray, *places: int) -> np.ndarray:
    """Return motifs × candidates × bases: each 8mer with every choice of bases at some places."""
    choices = np.array(list(product(range(_N_CODES), repeat=len(places))))
    windows = eight_mers.repeat(len(choices), axis=1)
    windows[..., places] = choices
    return windows


def _core_strengths(cores: np.ndarray, has_m8: np.ndarray, has_a1: np.ndarray, model: SiteModel) -> np.ndarray:
    logs = np.select([has_m8 & has_a1, has_m8, has_a1], [0, model.seven_mer_m8, model.seven_mer_a1], model.six_mer)
    logs += np.where(has_m8, 0, base_scores(model.unpaired_m8)[0, cores[..., _OPPOSITE_8]])
    # The A is scored by the type, so here it stands for the average of the other three.
    instead_of_a1 = base_scores((sum(model.instead_of_a1) / 3, *model.instead_of_a1))
    logs += instead_of_a1[0, cores[..., _OPPOSITE_1]]
    return np.exp(logs)


@kernel
def _scan(
    utrs: np.ndarray, utr_offsets: np.ndarray, coding: np.ndarray, coding_offsets: np.ndarray, index: SeedIndex
) -> tuple[np.ndarray, np.ndarray]:
    n_genes = len(utr_offsets) - 1
    weights = np.zeros((n_genes, index.n_motifs), np.float32)
    composition = np.zeros((n_genes, len(BASES) ** _COMPOSITION_K), np.float32)
    for gene in range(n_genes):
        utr = utrs[utr_offsets[gene] : utr_offsets[gene + 1]]
        n_coding = coding_offsets[gene + 1] - coding_offsets[gene]
        bases = joined(coding[coding_offsets[gene] : coding_offsets[gene + 1]], utr)
        factors = context_factors(bases, n_coding, index.context)
        windows = _window_codes(bases[PADDING - OVERHANG :], len(factors))

        sums = weights[gene]
        _add_sites(sums, windows[:n_coding], factors[:n_coding], index.in_coding)
        _add_sites(sums, windows[n_coding:], factors[n_coding:], index.in_utr)
        for motif in range(len(sums)):
            sums[motif] /= np.float32(1) + sums[motif] * np.float32(1 / _MOST_PER_GENE)

        # The 4-mer in the middle of a site starts `OVERHANG` bases into it.
        kmers = kmer_codes(bases[PADDING : len(bases) - PADDING], _COMPOSITION_K)
        for start in range(len(kmers)):
            if kmers[start] >= 0:
                composition[gene, np.uint32(kmers[start])] += factors[start]
    return weights, composition


@kernel
def _window_codes(bases: np.ndarray, n_windows: int) -> np.ndarray:
    codes = np.empty(n_windows, np.uint32)
    for start in range(n_windows):
        code = np.uint32(0)
        for offset in range(SITE_LENGTH):
            code = np.uint32(code * _N_CODES + bases[start + offset])
        codes[start] = code
    return codes


@kernel
def _add_sites(sums: np.ndarray, windows: np.ndarray, factors: np.ndarray, index: _Windows) -> None:
    for start in range(len(windows)):
        window = windows[start]
        for entry in range(index.starts[window], index.starts[np.uint32(window + 1)]):
            sums[index.motifs[entry]] += index.strengths[entry] * factors[start]
