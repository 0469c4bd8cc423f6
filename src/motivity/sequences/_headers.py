"""The FASTA headers of GENCODE, BioMart, UCSC and others."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from motivity._resources import ACCESSION, SPECIES
from motivity.sequences._gencode import GENCODE_HEADER, cut, gencode_record
from motivity.sequences._isoforms import Region, Standing, standing_by_biotype
from motivity.sequences._records import Names, Record

UNAVAILABLE = re.compile(r"Sequence ?unavailable|No ?UTR ?is ?annotated", re.IGNORECASE)
"""What BioMart writes in place of a sequence."""

_ENSEMBL_TRANSCRIPT = re.compile(r"\S+ (?:cdna|ncrna) \S+:\S+:")
_UCSC = re.compile(r"(?P<assembly>[A-Za-z]+)\d+_[^_\s]+_(?P<name>\S+) range=")
_UCSC_PIECE = re.compile(r"(?:\.\d+|_\d{6,}|\d{11})_\d+$")
_TAG = re.compile(r"[\s\[;](\w+)[=:]([^\s\];]+)")
_TAGS = {
    "gene_id": "gene_id",
    "gene": "symbol",
    "gene_name": "symbol",
    "gene_symbol": "symbol",
    "entrez_id": "entrez_id",
    "GeneID": "entrez_id",
    "transcript_id": "transcript_id",
}
_SYMBOL_AND_ENTREZ = re.compile(r"([^|]+)\|(\d+)")
# BioMart's other attributes: positions, strands, descriptions, chromosomes and biotypes.
_NO_SYMBOL = re.compile(r"[-+\d;.]*|.*\s.*|[XYWZ]|MT|[23][LR]|I{1,3}|I?V|chr[\dXYM]+|[a-z]+(?:_[a-z]+)+|ENS\w+[\d.;].*")
_MOST_GENES_PER_SYMBOL = 10
"""A field whose values are shared by more genes than this, on average, is a class of genes."""


def ucsc_species(headers: Iterable[str]) -> str | None:
    """Return the species of the assembly that most of the Table Browser's headers name."""
    assemblies = Counter(match["assembly"] for match in map(_UCSC.match, headers) if match)
    usual = max(assemblies, key=assemblies.__getitem__, default=None)
    return next((species.name for species in SPECIES if species.ucsc == usual), None)


def _accessions(fields: Iterable[str]) -> Names:
    """Return the first gene accession and the first transcript accession among the fields."""
    gene_id = ""
    transcript_id = ""
    for field in fields:
        if match := ACCESSION.match(field):
            if match["gene"]:
                gene_id = gene_id or match[0]
            else:
                transcript_id = transcript_id or match[0]
    return Names(gene_id=gene_id, transcript_id=transcript_id)


def _may_be_symbol(field: str) -> bool:
    return not (_NO_SYMBOL.fullmatch(field) or ACCESSION.match(field))


def symbol_field(rows: Sequence[Sequence[str]]) -> int | None:
    """Find the gene symbol among attributes in any order: it varies most among genes, and never within one."""
    genes = [_accessions(row).gene_id or row_number for row_number, row in enumerate(rows)]
    variety = {}
    for field in range(max(map(len, rows), default=0)):
        pairs = {(gene, row[field]) for gene, row in zip(genes, rows, strict=True) if field < len(row) and row[field]}
        symbols = {value for _, value in pairs if _may_be_symbol(value)}
        is_mostly_symbols = 2 * len(symbols) > len({value for _, value in pairs})
        is_constant_within_genes = len(pairs) == len(dict(pairs))
        is_varied = _MOST_GENES_PER_SYMBOL * len(symbols) >= len(pairs)
        if is_mostly_symbols and is_constant_within_genes and is_varied:
            variety[field] = len(symbols)
    return max(variety, key=variety.__getitem__, default=None)


def names_in_fields(fields: Sequence[str], symbol_position: int | None) -> Names:
    """Read a row of attributes. One without a known kind of id or a symbol is called by its first field."""
    symbol = fields[symbol_position] if symbol_position is not None and symbol_position < len(fields) else ""
    accessions = _accessions(fields)
    names = Names(symbol, accessions.gene_id, transcript_id=accessions.transcript_id)
    return names if any(names) else Names(fields[0])


def names_in_label(label: str) -> Names:
    """Read a bare name: an accession, `SYMBOL|entrez` or any other."""
    if match := ACCESSION.fullmatch(label):
        return Names(gene_id=label) if match["gene"] else Names(transcript_id=label)
    if match := _SYMBOL_AND_ENTREZ.fullmatch(label):
        symbol, number = match.groups()
        return Names(symbol, entrez_id=number) if _may_be_symbol(symbol) else Names(label)
    return Names(label)


def fasta_records(
    entries: Iterable[tuple[str, str]], first_headers: Iterable[str], region: Region, longest_cds: Mapping[str, str]
) -> Iterator[Record]:
    """Name and judge each sequence, and cut `region` from those that are whole transcripts."""
    symbol_position = symbol_field([_fields(header) for header in first_headers if "|" in header])
    for header, sequence in entries:
        if UNAVAILABLE.match(sequence):
            continue
        if gencode := GENCODE_HEADER.match(header):
            yield gencode_record(gencode, sequence, region, longest_cds)
        elif _ENSEMBL_TRANSCRIPT.match(header):
            yield _tagged_record(header, cut(header, sequence, region))
        elif ucsc := _UCSC.match(header):
            yield Record(_ucsc_names(ucsc["name"]), sequence, Standing.COMPLETE)
        elif "|" in header and any(map(ACCESSION.match, _fields(header))):
            fields = _fields(header)
            yield Record(names_in_fields(fields, symbol_position), sequence, standing_by_biotype(fields))
        else:
            yield _tagged_record(header, sequence)


def _fields(header: str) -> list[str]:
    return [field.strip() for field in header.split("|")]


def _tagged_record(header: str, sequence: str) -> Record:
    """Read a name followed by any `key=value` or `key:value`."""
    names = names_in_label(header.split(maxsplit=1)[0])._asdict()
    tags = _TAG.findall(header)
    for key, value in tags:
        if key in _TAGS and value != "NA":
            # Ensembl's `gene` is an id and NCBI's a symbol.
            is_ensembl_gene = key == "gene" and f"gene:{value}" in header
            field = "gene_id" if is_ensembl_gene else _TAGS[key]
            names[field] = value
    return Record(Names(**names), sequence, standing_by_biotype(value for _, value in tags))


def _ucsc_names(name: str) -> Names:
    if _UCSC_PIECE.search(name):
        msg = (
            f"{name!r} is one exon's piece of a sequence. "
            "In UCSC's Table Browser, choose 'One FASTA record per gene', not 'per region'."
        )
        raise ValueError(msg)
    return names_in_label(name)
