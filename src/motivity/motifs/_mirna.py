"""miRNA seed families."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd

from motivity._numerics.sites import Encoded, SeedIndex, seed_site
from motivity.motifs._base import Motifs
from motivity.motifs._conservation import with_conservation
from motivity.motifs._kmers import Kmers
from motivity.motifs._mirbase import mirbase, resolve_species
from motivity.motifs._names import SPECIES_PREFIX
from motivity.sequences._internal import as_dna, read_fasta

_LONGEST_MIRNA = 40
_MATURE = re.compile(r"[A-Z][ACGT]{7}[A-Z]*")


class SeedFamilies(Kmers):
    """miRNAs grouped by the 7-mer that pairs with their positions 2-8."""

    reads_transcripts = True

    @cached_property
    def _index(self) -> SeedIndex:
        return SeedIndex.of(self._letters)

    def _weigh(self, sequences: Encoded) -> np.ndarray:
        return self._index.scan(sequences).weights


def by_number(name: str) -> tuple[bool, list[str | int]]:
    """Sort let-7 first and then by number, so that a family is named after its oldest member."""
    parts = re.split(r"(\d+)", name.lower())
    is_numbered_mir = "mir" in parts[0]
    return is_numbered_mir, [int(part) if part.isdigit() else part for part in parts]


def read_mirnas(mirnas: Mapping[str, str] | str | PathLike[str]) -> dict[str, str]:
    """Return the mature miRNAs of a mapping or a FASTA file, as DNA by name."""
    if isinstance(mirnas, str | PathLike):
        return _checked_mirnas((header.split()[0], sequence) for header, sequence in read_fasta(mirnas))
    return _checked_mirnas((str(name), sequence) for name, sequence in mirnas.items())


def _checked_mirnas(mirnas: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return DNA by name, and refuse what is not a mature miRNA."""
    sequences: dict[str, str] = {}
    for name, sequence in mirnas:
        dna = as_dna(sequence.strip())
        if not (_MATURE.fullmatch(dna) and len(dna) <= _LONGEST_MIRNA):
            msg = (
                f"{name!r} ({sequence[:50]!r}) is not a mature miRNA: it must have 8 to {_LONGEST_MIRNA} bases, "
                "with A, C, G, T or U at positions 2-8. Give it from its 5' end; not a seed, nor a hairpin."
            )
            raise ValueError(msg)
        if name in sequences and seed_site(sequences[name]) != seed_site(dna):
            msg = f"Two miRNAs with different seeds are called {name!r}. Rename one."
            raise ValueError(msg)
        sequences[name] = dna
    if not sequences:
        msg = "No miRNA was given. Pass at least one name and mature sequence."
        raise ValueError(msg)
    return sequences


def seed_families(mirnas: Mapping[str, str], species: str | None) -> SeedFamilies:
    """Group miRNAs, as `read_mirnas` returns them, by their seeds."""
    members: dict[str, list[str]] = defaultdict(list)
    for name in sorted(mirnas, key=by_number):
        members[seed_site(mirnas[name])].append(name)
    leaders = pd.Index([family[0] for family in members.values()])
    bare = leaders.str.replace(SPECIES_PREFIX, "", regex=True)
    # The species prefix stays where it alone tells two families apart.
    names = bare.where(~bare.duplicated(keep=False), leaders)
    columns = {"site": list(members), "members": ["/".join(family) for family in members.values()]}
    return SeedFamilies(with_conservation(pd.DataFrame(columns, index=names), mirnas), species)


def mirna(species: str) -> Motifs:
    """Make the seed families of a species' miRNAs in miRBase 22.

    miRNAs that share positions 2-8 are one motif. It is named after its lowest-numbered member, without the
    species prefix, and is found by any member's name.

    Parameters
    ----------
    species
        A common name (`"mouse"`), a scientific name (`"Danio rerio"`) or miRBase's prefix (`"hsa"`).

    Returns
    -------
    One motif per family. Its `site` is the DNA 7-mer that pairs with the seed, and its `label` adds the
    well-known members to the name. `n_species` counts the species that have its most conserved member, and `prior` is
    the weight that :func:`motivity.tl.identify` gives it.

    Examples
    --------
    >>> import motivity as mv
    >>> families = mv.motifs.mirna("human")
    >>> families["hsa-miR-98-5p"].table["site"].to_dict()
    {'let-7a-5p': 'CTACCTC'}
    """
    name = resolve_species(species)
    return seed_families(read_mirnas(mirbase()[name]), name)


def from_mirnas(mirnas: Mapping[str, str] | str | PathLike[str]) -> Motifs:
    """Make seed families from mature miRNAs or siRNA guide strands.

    Parameters
    ----------
    mirnas
        Sequences by name, as DNA or RNA from the 5' end, or a FASTA file of them.

    Returns
    -------
    One motif per family, as from :func:`mirna`.

    Examples
    --------
    >>> import motivity as mv
    >>> mv.motifs.from_mirnas({"guide": "UGGAGUGUGACAAUGGUGUUUG"}).table["site"].to_dict()
    {'guide': 'ACACTCC'}
    """
    return seed_families(read_mirnas(mirnas), None)
