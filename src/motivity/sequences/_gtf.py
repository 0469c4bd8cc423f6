"""Transcripts from GTF and GFF3."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from motivity._utils import open_text, progress
from motivity.sequences._attributes import (
    Description,
    bare_id,
    describe_transcript,
    gene_names,
    parse_attributes,
    without_copy_number,
)
from motivity.sequences._records import Names
from motivity.sequences._transcript import KINDS, Transcript

_BLOCK = 1 << 20
"""The number of characters that are read at a time."""
_POSITION_LIMIT = 1 << 63
"""Positions are stored as signed 64-bit integers."""
_GTF_TRANSCRIPT = re.compile(r'transcript_id +"?([^";\n]+)')
_PARENT = re.compile(r"Parent=([^;\n]+)")
# FlyBase and WormBase list millions of other features.
_GENE_OR_TRANSCRIPT = re.compile(r"gene|rna|transcript", re.IGNORECASE)


class _Descriptions:
    """The lines of genes and transcripts, which may come before or after those of their parts."""

    def __init__(self) -> None:
        self._genes: dict[str, Names] = {}
        self._transcripts: dict[str, Description] = {}
        self._label_sets: dict[frozenset[str], frozenset[str]] = {}

    def shared(self, labels: frozenset[str]) -> frozenset[str]:
        """Return one copy of each set of labels, as few sets serve very many transcripts."""
        return self._label_sets.setdefault(labels, labels)

    def add(self, feature: str, column: str) -> None:
        """Note the line of a gene or transcript."""
        attributes = parse_attributes(column)
        if "ID" in attributes and "Parent" not in attributes:
            self._genes[attributes["ID"]] = gene_names(attributes)
        if transcript := attributes.get("ID") or attributes.get("transcript_id"):
            names, labels, parent = describe_transcript(attributes)
            self._transcripts[transcript] = Description(names, self.shared(labels | {feature}), parent)
        elif "gene_id" in attributes:
            self._genes[attributes["gene_id"]] = gene_names(attributes)

    def complete(self, transcript: Transcript, name: str) -> None:
        """Add what the transcript's own line and its gene's say."""
        description = self._transcripts.get(name, Description())
        # Without a line for the transcript, its parts may be children of the gene itself.
        gene = description.parent or transcript.names.gene_id or name
        inherited = self._genes.get(gene, Names(gene_id=bare_id(description.parent)))
        alternatives = zip(transcript.names, description.names, inherited, strict=True)
        merged = Names(*(of_part or of_transcript or of_gene for of_part, of_transcript, of_gene in alternatives))
        transcript_id = merged.transcript_id or bare_id(name)
        transcript.names = without_copy_number(merged)._replace(transcript_id=transcript_id)
        transcript.labels = self.shared(transcript.labels | description.labels)


def read_transcripts(path: Path) -> dict[str, list[Transcript]]:
    """Return the transcripts of each chromosome."""
    transcripts: dict[tuple[str, str, str], Transcript] = {}
    descriptions = _Descriptions()
    for line in _lines(path):
        try:
            chromosome, source, feature, first_base, last_base, _, strand, phase, attributes = line.split("\t", 8)
            kind = KINDS.get(feature.lower())
            if kind is None:
                if _GENE_OR_TRANSCRIPT.search(feature) and not line.startswith("#"):
                    descriptions.add(feature, attributes)
                continue
            start = int(first_base) - 1
            end = int(last_base)
        except ValueError:
            is_title = not transcripts and "\t" not in line.strip()
            if line.startswith("#") or not line.strip() or is_title:
                continue
            msg = f"{path} is not GTF or GFF3: the line {line[:80]!r} lacks nine tab-separated fields with positions."
            raise ValueError(msg) from None
        if line.startswith("#"):
            continue
        if not 0 <= start < end < _POSITION_LIMIT:
            msg = f"The line {line[:80]!r} of {path} does not run from a start of 1 or more up to its end. Mend it."
            raise ValueError(msg)
        for name in filter(None, _transcript_names(attributes)):
            key = (chromosome, strand, name)
            transcript = transcripts.get(key)
            if transcript is None:
                names, labels, _ = describe_transcript(parse_attributes(attributes))
                # Ensembl's older files give the biotype as the source.
                transcript = Transcript(strand == "-", names, descriptions.shared(labels | {source}))
                transcripts[key] = transcript
            transcript.add(kind, start, end, phase)

    chromosomes: dict[str, list[Transcript]] = {}
    for (chromosome, strand, name), transcript in transcripts.items():
        # Without a strand, neither the ends nor the bases of a transcript are known.
        if strand in ("+", "-"):
            descriptions.complete(transcript, name)
            chromosomes.setdefault(chromosome, []).append(transcript)
    if not chromosomes:
        msg = (
            f"{path} has no stranded exon, CDS or UTR lines with a transcript_id or Parent. "
            "Give a GTF or GFF3 file as Ensembl or GENCODE publish them."
        )
        raise ValueError(msg)
    return chromosomes


def _transcript_names(attributes: str) -> list[str]:
    """Return the transcripts that a feature is part of. In GFF3 there may be several."""
    if transcript := _GTF_TRANSCRIPT.search(attributes):
        return [transcript[1]]
    if parents := _PARENT.search(attributes):
        return [unquote(parent).strip().strip('"') for parent in parents[1].split(",")]
    return []


def _lines(path: Path) -> Iterator[str]:
    with open_text(path, one_pass=True) as handle, progress(f"Reading {path.name}", 0, unit=" lines") as bar:
        while lines := handle.readlines(_BLOCK):
            bar.update(len(lines))
            # GFF3 may end with sequences.
            if "##FASTA\n" in lines:
                yield from lines[: lines.index("##FASTA\n")]
                return
            yield from lines
