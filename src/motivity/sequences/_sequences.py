"""One sequence per gene, and the coding sequences that go with them."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

import pandas as pd

from motivity._resources import SPECIES_BY_ID_PREFIX, any_scientific_name, id_prefixes
from motivity._utils import listing

_LETTERS = "ACGTUNXRYSWKMBDHV"
_IGNORED = b"-. \t\r\n"
_SAMPLED_GENES = 1000
"""The ids of this many genes are enough to tell the species."""
_LEAST_PLAIN_SHARE = 0.75
"""The share of real DNA that is A, C, G, T or masked, and not another IUPAC code."""


class Sequences(Mapping[str, str]):
    """A read-only mapping from gene name to upper-case DNA.

    Parameters
    ----------
    sequences
        DNA or RNA, in either case, by gene name. Alignment gaps and white space are dropped.
    coding
        The coding sequences of the same transcripts, by gene name, if `sequences` are 3' UTRs. Genes may be missing,
        and those that `sequences` lacks are left out. By default there are none, or those of a `Sequences`.
    ids
        Other identifiers of the same genes, indexed by gene name.
    species
        A common or scientific name. By default it is read off Ensembl ids, if there are any.
    source
        A few words on where the sequences came from.

    Attributes
    ----------
    ids
        One row per gene, in the mapping's order. The readers fill `gene_id`, `entrez_id` and `transcript_id`, as
        far as the file has them.
    species
        The scientific name, or `None` if it is not known.
    source
        Where the sequences came from, such as a file's name. It is stored with each result.

    Examples
    --------
    >>> import motivity as mv
    >>> utrs = mv.sequences.Sequences({"Ptbp1": "ugccuu-aa"}, coding={"Ptbp1": "auggacuag"}, species="mouse")
    >>> utrs["Ptbp1"]
    'TGCCTTAA'
    >>> utrs.coding["Ptbp1"]
    'ATGGACTAG'
    >>> utrs.species
    'Mus musculus'
    """

    def __init__(
        self,
        sequences: Mapping[str, str],
        *,
        coding: Mapping[str, str] | None = None,
        ids: pd.DataFrame | None = None,
        species: str | None = None,
        source: str = "a mapping",
    ) -> None:
        self._sequences = _checked_by_name(sequences, "sequence")
        if not self._sequences:
            msg = "No sequence was given. Pass at least one gene name and its sequence."
            raise ValueError(msg)
        if coding is None:
            coding = sequences.coding if isinstance(sequences, Sequences) else {}
        self._coding = _coding_of(self._sequences, coding)
        ids = pd.DataFrame() if ids is None else ids.rename(index=str)
        self.ids = ids.reindex(list(self._sequences))
        self.species = _species_of(self.ids) if species is None else any_scientific_name(species)
        self.source = source

    @property
    def coding(self) -> Mapping[str, str]:
        """The coding sequences by gene name, read-only, of the genes that have one.

        The readers give them from the first whole codon up to and including the stop codon.
        """
        # The view is made here, as it cannot be pickled.
        return MappingProxyType(self._coding)

    def __getitem__(self, gene: str) -> str:
        return self._sequences[gene]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sequences)

    def __len__(self) -> int:
        return len(self._sequences)

    def __repr__(self) -> str:
        species = f" of {self.species}" if self.species else ""
        coding = f", {len(self._coding):,} with a coding sequence" if self._coding else ""
        return f"Sequences of {len(self):,} genes{species}{coding}"


def as_dna(sequence: str) -> str:
    """Write DNA or RNA as upper-case DNA."""
    return sequence.upper().replace("U", "T")


_TO_DNA = bytes(ord(as_dna(chr(byte))) if chr(byte) in _LETTERS + _LETTERS.lower() else ord("?") for byte in range(256))


def _translated(text: str) -> str:
    """Return upper-case DNA without gaps, with `?` for each character that is no base."""
    return text.encode("ascii", "replace").translate(_TO_DNA, _IGNORED).decode()


def is_nucleotides(text: str) -> bool:
    """Tell DNA or RNA from words such as "RNA" and "UTR", whose letters all happen to be IUPAC codes."""
    dna = _translated(text)
    if not text or "?" in dna:
        return False
    n_plain = sum(map(dna.count, "ACGTNX"))
    return n_plain >= _LEAST_PLAIN_SHARE * len(dna)


def clean_dna(name: object, sequence: str, kind: str = "sequence") -> str:
    """Return upper-case DNA without gaps, or raise if the sequence is something else."""
    dna = _translated(sequence)
    if "?" in dna:
        stray = next(letter for letter in sequence if _translated(letter) == "?")
        msg = (
            f"The {kind} of {name!r} is not DNA or RNA: it holds {stray!r} and starts {sequence[:30]!r}. "
            "Give nucleotides, not protein or other text."
        )
        raise ValueError(msg)
    return dna


def _coding_of(genes: Mapping[str, str], coding: Mapping[str, str]) -> dict[str, str]:
    """Return the coding sequences of these genes, in their order."""
    if not isinstance(coding, Mapping | pd.Series):
        msg = (
            f"`coding` must be a mapping from gene name to sequence, not {type(coding).__name__}. "
            "Files are read by `motivity.sequences.read(path, coding=...)`."
        )
        raise TypeError(msg)
    checked = _checked_by_name(coding, "coding sequence")
    kept = {gene: checked[gene] for gene in genes if gene in checked}
    if checked and not kept:
        msg = (
            f"The coding sequences are called {listing(checked, 3)}, but the genes {listing(genes, 3)}. "
            "Use the same names for both."
        )
        raise ValueError(msg)
    return kept


def _checked_by_name(sequences: Mapping[str, str], kind: str) -> dict[str, str]:
    checked = {str(name): _checked(name, sequence, kind) for name, sequence in sequences.items()}
    if len(checked) < len(sequences):
        msg = f"Some gene names repeat. Give one {kind} per gene."
        raise ValueError(msg)
    return checked


def _checked(name: object, sequence: object, kind: str) -> str:
    if not isinstance(sequence, str):
        msg = (
            f"The {kind} of {name!r} is of type {type(sequence).__name__}, not a string. "
            "Convert each sequence to a string of bases, and leave out genes that have none."
        )
        raise TypeError(msg)
    dna = clean_dna(name, sequence, kind)
    if not dna:
        msg = f"The {kind} of {name!r} is empty. Leave out genes that have none."
        raise ValueError(msg)
    # Keeping the caller's string saves a copy of every sequence that was clean already.
    return sequence if type(sequence) is str and dna == sequence else dna


def _species_of(ids: pd.DataFrame) -> str | None:
    """Return the species that the ids name, if they name just one."""
    step = 1 + len(ids) // _SAMPLED_GENES
    sample = ids.iloc[::step]
    prefixes = id_prefixes(" ".join(map(str, row)) for row in sample.itertuples())
    species = SPECIES_BY_ID_PREFIX.get(prefixes.pop()) if len(prefixes) == 1 else None
    return species.name if species else None
