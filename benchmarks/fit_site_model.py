"""Fit the constants of site strength: `python benchmarks/fit_site_model.py DATA [--hold-out]`.

It starts from zeros, prints the constants for `motivity/_numerics/sites/_site_model.py`, and exits with 1 if they
differ from those. `--hold-out` instead fits without each study in turn, and without the seeds
that share six bases with one of its own, and tests on it.
A fit takes a few minutes.

The fit maximises how well each experiment's site strengths, times one free slope, explain its response. Strengths
come from the package's own scanner, and their derivatives from finite differences.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import _common  # noqa: F401
import numpy as np
import pandas as pd
from _studies import contrasts, targetscan_scores, transcripts, tumours
from scipy import linalg, special, stats

from motivity._numerics.sites import Encoded, SeedIndex, SiteModel
from motivity._utils import thread_map

TRANSFECTIONS = "mcgeary_hela", "liu_wang_hela"
TUMOURS = "tcga_rnaseq"
NEVER_FITTED = "selbach_hela"

N_STEPS = 8
FINITE_STEP = 0.02
LARGEST_STEP = 1.0
RIDGE = 2e-4
"""It pulls towards zero only the constants that the data leave open."""
FAINT = 25
"""An experiment with a squared deviate far below this hardly counts. Stronger ones count alike."""
TOLERANCE = 0.02

N_UTR_COMPONENTS = 48
N_CODING_COMPONENTS = 16
N_SHARED_COMPONENTS = 3
PRIOR_EXPERIMENTS = 6
SAMPLE_RIDGE = 3
FEWEST_TARGETS = 30


class Experiment(NamedTuple):
    """What one miRNA does to each gene. The response is weighted, free of the covariates, and of unit length."""

    study: str
    site: str
    genes: np.ndarray
    weights: np.ndarray
    covariates: np.ndarray
    response: np.ndarray

    def residuals(self, by_gene):
        """Weigh columns over all genes, and remove the covariates."""
        weighted = by_gene[self.genes] * self.weights[:, None]
        return weighted - self.covariates @ (self.covariates.T @ weighted)

    def deviate(self, strengths):
        predictor = self.residuals(strengths[:, None])[:, 0]
        correlation = predictor @ self.response / np.linalg.norm(predictor)
        return correlation * np.sqrt(len(self.genes) / (1 - correlation**2))


class Transcripts:
    def __init__(self):
        utrs = transcripts()
        self.genes = pd.Index(utrs)
        self.encoded = Encoded.of(utrs.values(), [utrs.coding.get(gene, "") for gene in utrs])
        regions = [(self.encoded, N_UTR_COMPONENTS), (self.encoded.coding, N_CODING_COMPONENTS)]
        self.covariates = np.column_stack([describe(region, n_components) for region, n_components in regions])

    def strengths(self, sites, model):
        letters = Encoded.of(sites).codes.reshape(len(sites), -1)
        return SeedIndex.of(letters, model).scan(self.encoded).weights

    def experiment(self, study, site, repression, sds, shared=None):
        """Take tables by gene: the response, its noise, and any components that other experiments share."""
        genes = self.genes.get_indexer(repression.index)
        weights = 1 / sds.to_numpy()
        columns = self.covariates[genes] if shared is None else np.column_stack([self.covariates[genes], shared])
        covariates = linalg.orth(columns * weights[:, None]).astype(np.float32)
        response = repression.to_numpy() * weights
        response -= covariates @ (covariates.T @ response)
        return Experiment(study, site, genes, weights, covariates, response / np.linalg.norm(response))


def describe(region, n_components):
    """Return the length, GC share and leading components of 4-mer composition of one region of each gene."""
    kilobases = region.lengths / 1000
    is_present = kilobases > 0
    log_length = np.log(kilobases, out=np.zeros(len(region)), where=is_present)
    gc_share = region.composition[:, 1:3].sum(axis=1) / np.maximum(region.lengths, 1)
    composition = leading(region.kmer_counts(4) / np.sqrt(0.5 + kilobases[:, None]), n_components)
    return np.column_stack([np.ones(len(region)), is_present, log_length, log_length**2, gc_share, composition])


def leading(columns, n_components):
    return np.linalg.svd(columns, full_matrices=False)[0][:, :n_components]


def logit_ranks(values):
    return special.logit((values.rank() - 0.5) / values.count())


def transfections(folder, known):
    """Yield each transfection. The others tell which genes are noisy, and what any transfection does."""
    found = list(contrasts(folder))
    scores = logit_ranks(pd.concat({contrast.name: contrast.changes for contrast in found}, axis=1))
    scores = scores[scores.index.isin(known.genes)]
    for contrast in found:
        repression = -scores[contrast.name].dropna()
        unrelated = [other.name for other in found if not share_bases(other.site, contrast.site, 5)]
        others = scores.loc[repression.index, unrelated]
        shared = leading(others.fillna(0).to_numpy(), min(N_SHARED_COMPONENTS, len(unrelated) // 3))
        squares = ((others - shared @ (shared.T @ others.fillna(0).to_numpy())) ** 2).sum(axis=1)
        counts = others.count(axis=1)
        variances = (squares + PRIOR_EXPERIMENTS * squares.sum() / counts.sum()) / (counts + PRIOR_EXPERIMENTS)
        yield known.experiment(folder.name, contrast.site, repression, np.sqrt(variances), shared)


def share_bases(site, other, n_bases):
    """Tell whether two sites have a stretch of this length in common."""
    return any(site[start : start + n_bases] in other for start in range(len(site) - n_bases + 1))


def tumour_families(data, known):
    """Yield, for each abundant family, how genes fall with its measured level within cohorts."""
    rna, levels, cohorts = tumours(data)
    rna = rna.loc[:, rna.columns.isin(known.genes) & (rna.median() > 0)]
    scores = logit_ranks((rna - rna.median()).T).T
    scores -= scores.groupby(cohorts).transform("mean")
    levels = logit_ranks(levels)
    levels -= levels.groupby(cohorts).transform("mean")
    sds = np.sqrt((scores.var() + scores.var().mean()) / 2)

    # A ridge regression on the samples' similarity keeps a few axes of variation from ruling every family.
    standardised = (scores / sds).to_numpy()
    similarity = standardised @ standardised.T
    similarity += SAMPLE_RIDGE * np.median(np.linalg.eigvalsh(similarity)) * np.eye(len(similarity))
    slopes = scores.T @ pd.DataFrame(np.linalg.solve(similarity, levels), levels.index, levels.columns)
    for site in levels:
        yield known.experiment(TUMOURS, site, -slopes[site], sds)


def flattened(model):
    return np.concatenate([np.ravel(term) for term in model])


def as_model(constants):
    def nested(values):
        return tuple(map(nested, values)) if np.ndim(values) else float(values)

    sizes = [np.size(term) for term in SiteModel()]
    parts = np.split(constants, np.cumsum(sizes)[:-1])
    return SiteModel(*(nested(part.reshape(np.shape(term))) for part, term in zip(parts, SiteModel(), strict=True)))


def fit(experiments, known):
    """Take Gauss-Newton steps on the sum over studies of the mean of log(deviate² + `FAINT`)."""
    sites = sorted({experiment.site for experiment in experiments})
    study_sizes = pd.Series([experiment.study for experiment in experiments]).value_counts()
    constants = np.zeros(len(flattened(SiteModel())))
    identity = np.eye(len(constants))
    for _ in range(N_STEPS):
        models = [as_model(values) for values in [constants, *(constants + FINITE_STEP * identity)]]
        scans = np.stack(list(thread_map(lambda model: known.strengths(sites, model), models, "Scanning")), axis=2)
        scans[..., 1:] = (scans[..., 1:] - scans[..., :1]) / FINITE_STEP

        curvature = RIDGE * identity
        gradient = -RIDGE * constants
        for experiment in experiments:
            columns = experiment.residuals(scans[:, sites.index(experiment.site)])
            predictor = columns[:, 0]
            slope = max(predictor @ experiment.response / (predictor @ predictor), 0)
            explained = slope**2 * (predictor @ predictor)
            # The slope is free, so only what the derivatives add to the predictor counts.
            jacobian = slope * (
                columns[:, 1:] - np.outer(predictor, predictor @ columns[:, 1:] / (predictor @ predictor))
            )
            weight = 1 / (explained + FAINT / len(predictor)) / study_sizes[experiment.study]
            curvature += weight * jacobian.T @ jacobian
            gradient += weight * jacobian.T @ experiment.response
        step = np.linalg.solve(curvature, gradient)
        constants += np.clip(step, -LARGEST_STEP, LARGEST_STEP)
    return as_model(constants.round(2) + 0.0)


def measure(study, experiments, model, known, data):
    """Return the mean deviate and, for transfections, the mean Spearman among TargetScan's conserved targets."""
    tested = [experiment for experiment in experiments if experiment.study == study]
    sites = sorted({experiment.site for experiment in tested})
    strengths = pd.DataFrame(known.strengths(sites, model), known.genes, sites)
    measures = {
        "deviate": np.mean([experiment.deviate(strengths[experiment.site].to_numpy()) for experiment in tested])
    }
    if study == TUMOURS:
        return measures
    correlations = []
    targetscan = targetscan_scores(data)
    for contrast in contrasts(data / "benchmark" / study):
        if contrast.site in targetscan.index.levels[0]:
            columns = [-contrast.changes, strengths[contrast.site], targetscan[contrast.site]]
            targets = pd.concat(columns, axis=1).dropna()
            if len(targets) >= FEWEST_TARGETS:
                correlations.append(stats.spearmanr(targets).statistic[0, 1:])
    return measures | dict(zip(["Spearman", "TargetScan's"], np.mean(correlations, axis=0), strict=True))


def hold_out(experiments, known, data):
    rows = {}
    for study in *TRANSFECTIONS, TUMOURS, NEVER_FITTED:
        sites = {tested.site for tested in experiments if tested.study == study}
        unseen = [
            other
            for other in experiments
            if other.study != NEVER_FITTED and not any(share_bases(other.site, site, 6) for site in sites)
        ]
        rows[study, "held out"] = measure(study, experiments, fit(unseen, known), known, data)
        rows[study, "as shipped"] = measure(study, experiments, SiteModel(), known, data)
    print(pd.DataFrame(rows).T.round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--hold-out", action="store_true")
    options = parser.parse_args()
    known = Transcripts()
    experiments = list(tumour_families(options.data, known))
    for study in *TRANSFECTIONS, NEVER_FITTED:
        experiments += transfections(options.data / "benchmark" / study, known)
    if options.hold_out:
        hold_out(experiments, known, options.data)
        return 0

    model = fit([experiment for experiment in experiments if experiment.study != NEVER_FITTED], known)
    for name, value in model._asdict().items():
        print(f"{name} = {value}")
    difference = np.abs(flattened(model) - flattened(SiteModel())).max()
    print(f"The largest difference from the package's constants is {difference:.2f}.")
    return int(difference > TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
