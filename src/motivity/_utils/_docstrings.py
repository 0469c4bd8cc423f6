"""Parameter descriptions that several functions share."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# A description may use those that follow it.
_PARAMETERS = {
    "mdata": """mdata
        MuData of genes and miRNAs, whose samples are paired by name. Or an AnnData of genes, with activities.""",
    "candidates": """targets
        The candidates: a motif set, a table or file for :func:`motivity.motifs.targets`, or a list of these.
        By default, the genes with a site of the stored motifs: those of the activities, if these stand in for miRNAs.
    {sequences}
    min_support
        How many members of a list of `targets` must hold a pair.""",
    "levels": """activity
        The key of a result of :func:`motivity.tl.activity`, to stand in for measured miRNAs. An AnnData uses
        `"activity"` by default.
    layer, mirna_layer
        The matrices to use: `"X"`, `"raw"` or a layer's name.
    scale, mirna_scale
        `"counts"` for any linear abundance, which is normalised for depth and logged; `"log"` for values to use as
        they are. `"auto"` tells them apart, and raises an error where it cannot.
    mod, mirna_mod
        The modalities of the genes and of the miRNAs.""",
    "adata": """adata
        AnnData of observations × genes, or MuData.""",
    "ax": """ax
        The axes to draw on.""",
    "motif": """motif
        A motif's name, its site or any member's name.""",
    "prior": """prior
        How likely each regulator is to be active, beforehand. By default this is the motif table's `prior`, which
        for miRNAs follows their conservation; other motifs are equally likely. Instead, give `"uniform"`; weights or
        mean levels by name, as a Series or mapping; or measured miRNAs, as an AnnData or a table. Only ratios matter.
        Motifs that are not named, or have zero, weigh little but can still be called on a strong signal.""",
    "rng": """rng
        A seed or a generator.""",
    "show": """show
        Show the figure, rather than return what was drawn.""",
    "key_added": """key_added
        The name of the result.""",
    "subset": """subset
        One or more observations' names, a mask, or `(column, label)` for a group. By default, all.""",
    "mod": """mod
        The modality to use, if `adata` is a MuData.""",
    "key": """key
        The `key_added` of :func:`motivity.tl.activity`.""",
    "sequences": """sequences
        One sequence per gene, usually its 3' UTR: a species, `"bundled"` for the human set that needs no download,
        a path or a mapping.""",
    "expression": """layer
        The matrix to use: `"X"`, `"raw"` or a layer's name. By default it is `X`, unless `X` has been scaled or cut
        to a few genes and `.raw` or a layer of counts holds the full data.
    scale
        `"counts"` for any linear abundance, `"log"` for log expression, or `"fold_change"` for log fold changes,
        which need no control. `"auto"` tells the first two apart, and raises an error where it cannot.
    control
        What each observation is compared with:

        - `"median"`, each gene's median over all observations;
        - `(column, label)`, the median over those with that label, or any of a list of labels, in `obs`;
        - a profile on the data's scale, as a Series or mapping by gene, or an array in the order of the genes;
        - an AnnData that has been ranked, whose control is reused.
    batch_key
        A column of `obs`; the control is then taken within each of its groups. For matched pairs, name the pair
        here and the control member in `control`.""",
}


def documented(function: F) -> F:
    """Fill `{name}` in a docstring with the shared description of that name."""
    text = cleandoc(function.__doc__ or "")
    for name, description in _PARAMETERS.items():
        text = text.replace(f"{{{name}}}", description.replace("\n    ", "\n"))
    function.__doc__ = text
    return function
