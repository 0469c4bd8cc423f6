"""Scores of motifs in observations."""

from os import PathLike
from pathlib import Path
from typing import Literal

from motivity._data import Data
from motivity._features.activity import ControlLike, score_motifs
from motivity._numerics.methods import MethodName
from motivity._numerics.ranking import Scale
from motivity._utils import changed_options, documented
from motivity.motifs import Motifs
from motivity.sequences._internal import SequencesLike


@documented
def activity(
    adata: Data,
    *,
    sequences: SequencesLike | None = None,
    motifs: Motifs | None = None,
    method: MethodName = "adjusted",
    interval: float | None = None,
    joint: bool = False,
    calibrate: bool | None = None,
    max_count: int | None = 2,
    min_probability: float = 1e-6,
    step: int | None = None,
    correction: int = 4,
    layer: str | None = None,
    scale: Scale | Literal["auto"] = "auto",
    control: "ControlLike | None" = None,
    batch_key: str | None = None,
    key_added: str = "activity",
    out: str | PathLike[str] | None = None,
    mod: str = "rna",
) -> None:
    """Score the activity of each motif in each observation.

    Positive means that the motif's genes are repressed relative to the control, and the magnitude is -ln of the
    two-sided p-value. :func:`~motivity.pp.add_motifs` is run if `motifs` is given, and
    :func:`~motivity.pp.rank_fold_changes` if the ranks are missing or no longer fit the data. `layer`, `scale` and
    `control` default to the choices that the stored ranks were made with.

    Parameters
    ----------
    {adata}
    {sequences}
    motifs
        A set from :mod:`motivity.motifs`. By default, the one that was stored last, or else the miRNAs of the
        sequences' species.
    method
        `"adjusted"` regresses ranks on the strength of sites, adjusted for length, composition and sequencing
        depth. `"bayesreact"` is the model of Rasmussen, Bouchard-Côté and Pedersen (2026), and `"bayesreact_2p"` its
        two-parameter form. `"mireact"`, `"sylamer"`, `"cwords"` and `"mitea"` are published tests, which give the
        activity alone; see :doc:`/methods`.
    interval
        Add central credible intervals of this probability, such as 0.9. For the three Bayesian methods.
    joint
        For `"adjusted"`: fit all the motifs at once, so that none inherits another's signal.
    calibrate
        For the other methods: true calibrates the activity against decoys, and false gives it, and any interval, as
        published. By default it is calibrated for `"cwords"` and `"mitea"`, and for `"sylamer"` with a target table.
    max_count
        For bayesReact: the most sites that a gene counts for, or None for no cap.
    min_probability
        For bayesReact: the floor of the probability that a gene has a site by chance.
    step
        For `"sylamer"`: the number of genes that each window adds.
    correction
        For `"sylamer"`: the length of the k-mers whose frequencies are corrected for, or 0 for none.
    {expression}
    {key_added}
    out
        A path ending in `.zarr`. The scores are then streamed there, as the AnnData that :func:`motivity.get.activity`
        would give, and `adata` is left as it is. The same call resumes an interrupted run. A second job to the same
        path is refused.
    {mod}

    Returns
    -------
    Sets the following float32 arrays of observations × motifs; :func:`motivity.get.activity` labels them.

    `obsm[key_added]`
        The activity. The default method corrects it for heavy tails, and sharpens it for contrasts, so it does not
        follow from the mean and sd alone. Nor does the Bayes factor.
    `obsm[key_added + "_mean"]`, `obsm[key_added + "_sd"]`
        The posterior mean and standard deviation of the effect.
    `obsm[key_added + "_log_bf"]`
        The natural log of the Bayes factor against no effect.
    `obsm[key_added + "_lower"]`, `obsm[key_added + "_upper"]`
        The credible interval, if one was asked for.
    `obsm[key_added + "_origin"]` : int64, three columns
        A checksum of the control, motifs and method, the observation's batch, and a checksum of its values.

    The decoys, which :func:`compare` takes its background from, have the first three under `key_added + "_decoys"`.

    `uns["motivity"]["results"][key_added]` has the motif table and the method. Its `"params"` are the matrix, scale,
    control, batches, motif set, the sequences' origin, and the versions of the site model and of motivity. The fitted
    control is kept in `varm`.

    An empty observation, or a motif with no site, keeps the prior: its activity, mean and log Bayes factor are 0. A
    control that is alone in its batch, or a contrast with under 10 genes, gets NaN and a warning.

    Examples
    --------
    >>> utrs = mv.datasets.example_utrs()
    >>> mirnas = mv.motifs.mirna("human")[["miR-122-5p", "miR-124-3p"]]
    >>> adata = mv.datasets.tissues()
    >>> mv.tl.activity(adata, sequences=utrs, motifs=mirnas)
    >>> mv.get.activity(adata).to_df()["miR-122-5p"].idxmax()
    'liver'
    """
    options = changed_options(
        activity,
        interval=interval,
        joint=joint,
        calibrate=calibrate,
        max_count=max_count,
        min_probability=min_probability,
        step=step,
        correction=correction,
    )
    score_motifs(
        adata,
        method,
        options,
        sequences=sequences,
        motifs=motifs,
        layer=layer,
        scale=scale,
        control=control,
        batch_key=batch_key,
        key=key_added,
        out=None if out is None else Path(out),
        mod=mod,
    )
