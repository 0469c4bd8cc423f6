"""GENCODE's whole transcripts, whose headers give the coding sequence but no biotype."""

import re
from collections.abc import Iterable, Mapping

from motivity.sequences._isoforms import (
    START_CODON,
    STOP_CODONS,
    Region,
    Standing,
    framed_by_stop_codon,
    judged_utrs,
    standing_by_biotype,
    standing_by_ends,
    standing_by_overlap,
)
from motivity.sequences._records import Names, Record
from motivity.sequences._sequences import as_dna

GENCODE_HEADER = re.compile(
    r"(?P<transcript_id>ENS[^|]+)\|(?P<gene_id>ENS[^|]+)\|(?:OTT[^|]+|-)\|(?:OTT[^|]+|-)\|[^|]*\|"
    r"(?P<symbol>[^|]*)\|\d+(?P<rest>.*)"
)

_PARTS = {"3utr": "UTR3", "5utr": "UTR5", "cds": "CDS"}
_SPAN = re.compile(r"\|(UTR5|CDS|UTR3):(\d+)-(\d+)")
_UTR5_MARK = "|UTR5:"
# Long enough never to match by chance, and shorter than nearly every exon.
_TILE_BASES = 24


def longest_coding_sequences(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return each gene's longest coding sequence, by gene id."""
    longest: dict[str, str] = {}
    for header, transcript in entries:
        match = GENCODE_HEADER.match(header)
        if match and _is_whole(header, transcript):
            cds = as_dna(cut(header, transcript, "cds"))
            known = longest.get(match["gene_id"], "")
            if (len(cds), cds) > (len(known), known):
                longest[match["gene_id"]] = cds
    return longest


def gencode_record(header: re.Match[str], transcript: str, region: Region, longest_cds: Mapping[str, str]) -> Record:
    """Cut the region from a transcript, and judge the isoform against its gene's longest coding sequence."""
    names = Names(header["symbol"], header["gene_id"], transcript_id=header["transcript_id"])
    sequence = cut(header.string, transcript, region)
    if not _is_whole(header.string, transcript):
        return Record(names, sequence, standing_by_biotype(header["rest"].split("|")))
    dna = as_dna(transcript)
    cds = cut(header.string, dna, "cds")
    standing = _standing(header.string, dna, cds, region, longest_cds.get(names.gene_id, ""))
    if region != "3utr":
        return Record(names, sequence, standing)
    # The header gives no phase, and without a 5' UTR the transcript may start within a codon.
    coding = cds if _UTR5_MARK in header.string else framed_by_stop_codon(cds)
    return Record(names, sequence, standing, coding)


def _is_whole(header: str, transcript: str) -> bool:
    """Return whether the header has coordinates and they fit, as sequences that are cut already may keep theirs."""
    last_base = max((int(end) for *_, end in _SPAN.findall(header)), default=0)
    return 0 < last_base <= len(transcript)


def _standing(header: str, transcript: str, cds: str, region: Region, longest_cds: str) -> Standing:
    has_start = cds.startswith(START_CODON) or _UTR5_MARK in header
    standing = standing_by_ends(region, has_start=has_start, has_end=cds.endswith(STOP_CODONS))
    for side in judged_utrs(region):
        # Most isoforms stop or start where the longest does, which saves the search.
        edge = slice(-_TILE_BASES, None) if side == "3utr" else slice(_TILE_BASES)
        if cds[edge] == longest_cds[edge]:
            continue
        if utr := cut(header, transcript, side):
            n_coding = _shared_bases(utr, longest_cds)
            standing = max(standing, standing_by_overlap(n_coding=n_coding, utr_length=len(utr)))
    return standing


def _shared_bases(utr: str, cds: str) -> int:
    """Estimate how much of the coding sequence the UTR holds. A repeat counts once."""
    tiles = {cds[end - _TILE_BASES : end] for end in range(len(cds), _TILE_BASES - 1, -_TILE_BASES)}
    return _TILE_BASES * sum(1 for tile in tiles if tile in utr)


def cut(header: str, transcript: str, region: Region) -> str:
    """Cut a region from a whole transcript, by the coordinates in its header."""
    if region == "transcript":
        return transcript
    parts = {part: (int(start), int(end)) for part, start, end in _SPAN.findall(header)}
    if not parts:
        msg = (
            f"{header[:80]!r} is a whole transcript, and its header does not say where the coding sequence lies. "
            "Use GENCODE's pc_transcripts file or `motivity.sequences.from_annotation`, "
            "or keep whole transcripts with `motivity.sequences.read(path, region='transcript')`."
        )
        raise ValueError(msg)
    if _PARTS[region] not in parts:
        return ""
    start, end = parts[_PARTS[region]]
    if end > len(transcript):
        msg = (
            f"The header {header!r} reaches base {end:,}, but its sequence has {len(transcript):,}. "
            "Give GENCODE's file whole; if the sequences are cut already, read it with region='transcript'."
        )
        raise ValueError(msg)
    return transcript[start - 1 : end]
