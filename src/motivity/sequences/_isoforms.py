"""How well an isoform can stand for its gene, whatever file it came from."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, TypeAlias

from motivity._numerics.sites import CODON_LENGTH

Region: TypeAlias = Literal["3utr", "5utr", "cds", "transcript"]

START_CODON = "ATG"
STOP_CODONS = ("TAA", "TAG", "TGA")

_BROKEN_BIOTYPE = re.compile(
    r"nonsense.mediated.decay|non.?stop.decay|NMD_transcript\w*|protein_coding_LoF|polymorphic_pseudogene",
    re.IGNORECASE,
)
_NONCODING_BIOTYPE = re.compile(
    r"retained_intron|processed_transcript|protein_coding_CDS_not_defined|\w*pseudogen\w+|(?:li?nc|nc|misc)_?RNA"
)
# A frameshifted minor isoform often reads a little way into the main one's UTR, which is a real UTR all the same.
_TOLERATED_CODING_SHARE = 0.1
_TOLERATED_CODING_BASES = 100


class Standing(IntEnum):
    """The kinds of isoform, best first."""

    COMPLETE = 0
    FAR_END_MISSING = 1
    """Incomplete, but not in the wanted region."""
    END_MISSING = 2
    DOUBTFUL = 3
    """Perhaps no stable mRNA. It stands only for a gene that has nothing better, of whatever length."""
    UNFIT = 4
    """What it calls a UTR or a coding sequence is not the gene's."""


def standing_by_biotype(labels: Iterable[str]) -> Standing:
    """Judge by any biotypes among the labels."""
    standing = Standing.COMPLETE
    for label in labels:
        if _BROKEN_BIOTYPE.fullmatch(label):
            return Standing.UNFIT
        if _NONCODING_BIOTYPE.fullmatch(label):
            standing = Standing.DOUBTFUL
    return standing


def standing_by_ends(region: Region, *, has_start: bool, has_end: bool) -> Standing:
    """Judge by whether the 5' and the 3' end are known."""
    if has_start and has_end:
        return Standing.COMPLETE
    if (region == "3utr" and has_end) or (region == "5utr" and has_start):
        return Standing.FAR_END_MISSING
    return Standing.END_MISSING


def standing_by_overlap(*, n_coding: int, utr_length: int) -> Standing:
    """Judge by how many bases of a UTR lie in the gene's longest coding sequence."""
    tolerated = min(_TOLERATED_CODING_SHARE * utr_length, _TOLERATED_CODING_BASES)
    return Standing.UNFIT if n_coding > tolerated else Standing.COMPLETE


def framed_by_stop_codon(cds: str) -> str:
    """Drop any part of a codon from the start of a coding sequence that lacks its 5' end."""
    return cds[len(cds) % CODON_LENGTH :] if cds.endswith(STOP_CODONS) else cds


def judged_utrs(region: Region) -> tuple[Region, ...]:
    """Return the UTRs that must be free of coding sequence. A late start codon does not spoil the 3' UTR."""
    return ("3utr", "5utr") if region == "5utr" else ("3utr",)
