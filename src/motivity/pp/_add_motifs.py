"""Motif matrices in `varm`."""

from motivity._data import Changes, Data, check_writable, modality
from motivity._features.activity import find_sites
from motivity._utils import documented
from motivity.motifs import Motifs
from motivity.sequences._internal import SequencesLike


@documented
def add_motifs(adata: Data, motifs: Motifs, *, sequences: SequencesLike | None = None, mod: str = "rna") -> None:
    """Find each motif's sites in each gene, and how many are expected by chance.

    Masked bases (N) break a site and add no length. Genes without a sequence are left out of every score.

    Parameters
    ----------
    {adata}
    motifs
        A set from :mod:`motivity.motifs`.
    {sequences}
        Only target tables can do without.
    {mod}

    Returns
    -------
    Sets the following, in `.raw.varm` too where `.raw` has genes that `var` lacks. An earlier set is replaced, unless
    a result was scored with it. The new set then stands beside it, with `_2`, `_3` and so on after these keys and
    after `"motifs"`.

    `varm["motif_counts"]` : CSR, int32, genes × motifs
        Non-overlapping occurrences in the 3' UTR, not capped.
    `varm["motif_expectations"]` : float32, genes × classes of motif
        -ln(1 - P), where P is the probability of an occurrence in a random sequence with the gene's length and
        base frequencies. The motif table's `class` gives each motif's column.
    `varm["motif_weights"]` : CSR, float32, genes × motifs
        Site strengths, for motif sets that have them. Those of miRNAs include sites in the coding sequence.
    `varm["motif_background"]` : float32
        Counts of bases and 4-mers, and the site strengths of 192 arbitrary seeds, for the default model.
    `varm["motif_composition"]` : float16
        For miRNAs, each transcript's 4-mers, counted by their context, and its codons.
    `varm["motif_decoys"]` : CSR, int32
        The counts of those seeds' sites; or, with no sequence to go by, arbitrary gene sets. For a target table,
        a third are random lists of its genes.
    `varm["motif_popularity"]` : int32
        For a target table, the number of its regulators that list the gene.
    `varm["motif_genes"]` : int64
        Whether the gene has a sequence, and a checksum that ties the row to the gene and the motif set.
    `uns["motivity"]["motifs"]["table"]`
        The motif table.

    Examples
    --------
    >>> adata = mv.datasets.tissues()
    >>> mv.pp.add_motifs(adata, mv.motifs.kmers(2), sequences=mv.datasets.example_utrs())
    >>> adata.varm["motif_counts"].shape[1]
    16
    """
    rna = modality(adata, mod)
    check_writable(rna)
    changes = Changes()
    find_sites(rna, motifs, sequences, rna.var_names, changes)
    changes.apply(rna)
