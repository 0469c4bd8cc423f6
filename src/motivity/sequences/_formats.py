"""Tell the format of a file of sequences, and hand it to its reader."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from motivity._io.tables import WORKBOOKS
from motivity._utils import open_text
from motivity.sequences._fasta import read_fasta
from motivity.sequences._gencode import GENCODE_HEADER, longest_coding_sequences
from motivity.sequences._headers import fasta_records, ucsc_species
from motivity.sequences._isoforms import Region
from motivity.sequences._records import FileRecords
from motivity.sequences._table import table_records

# The format of a file is learnt from its start, which is held in memory and so must be bounded.
_FIRST_LINES = 100
_FIRST_HEADERS = 1000
_FIRST_BASES = 10_000_000


def file_records(path: Path, region: Region, species: str | int | None) -> FileRecords:
    """Return the isoforms in FASTA or a table. `species` chooses the rows of alignments."""
    if path.exists() and not path.is_file():
        # The start of the file is read twice, which would lose records from a pipe.
        msg = f"{path} is a folder or a pipe. Give a file."
        raise ValueError(msg)
    lines = _first_lines(path)
    if any(line.startswith(">") for line in lines):
        return _fasta_contents(path, region)
    return table_records(path, lines, species)


def _fasta_contents(path: Path, region: Region) -> FileRecords:
    entries = read_fasta(path)
    first = _first_entries(entries)
    headers = [header for header, _ in first]
    longest_cds = {}
    if any(map(GENCODE_HEADER.match, headers)):
        # This takes a pass of its own, since a gene's isoforms need not be next to each other.
        longest_cds = longest_coding_sequences(read_fasta(path))
    records = fasta_records(chain(first, entries), headers, region, longest_cds)
    return FileRecords(records, ucsc_species(headers))


def _first_entries(entries: Iterator[tuple[str, str]]) -> list[tuple[str, str]]:
    first = []
    n_bases = 0
    for header, sequence in islice(entries, _FIRST_HEADERS):
        first.append((header, sequence))
        n_bases += len(sequence)
        if n_bases > _FIRST_BASES:
            break
    return first


def _first_lines(path: Path) -> list[str]:
    """Return the first lines that are not empty, up to any FASTA header."""
    if path.suffix.lower() in WORKBOOKS:
        return []
    with open_text(path) as handle:
        lines = []
        for line in islice((line for line in handle if not line.isspace()), _FIRST_LINES):
            lines.append(line)
            if line.startswith(">"):
                break
    return lines
