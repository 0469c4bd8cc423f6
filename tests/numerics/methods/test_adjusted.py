"""The default model against simulations with known truth, plain algebra and numerical integration."""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, linalg, sparse, special, stats
from simulate import as_anndata

import motivity as mv
from motivity._data._changes import Changes
from motivity._features.activity._motif_sets import stored_sites
from motivity._features.activity._ranks import current_ranking
from motivity._numerics.methods.adjusted._regression import Regression

MIR_122 = {"miR-122": "UGGAGUGUGACAAUGGUGUUUG"}


@pytest.fixture(scope="module")
def some_utrs(utrs):
    return {gene: utrs[gene] for gene in list(utrs)[::6]}


def strengths(sequences, motifs):
    adata = as_anndata(np.ones((1, len(sequences))), sequences)
    mv.pp.add_motifs(adata, motifs, sequences=sequences)
    return adata.varm["motif_weights"].toarray()


def documented_means(changes, utrs, kmers):
    """Fit the regression of docs/model.md to contrasts × genes fold changes, with dense covariance matrices."""
    n_contrasts, n_genes = changes.shape
    quantiles = (stats.rankdata(changes, axis=1) - 0.5) / n_genes
    t = special.logit(quantiles) - special.logit(np.mean(changes < 0, axis=1, keepdims=True))
    variances = np.mean(t**2, axis=0)
    rho = 0.5 * (n_contrasts - 1) / (n_contrasts + 9)
    d = np.sqrt(rho * variances + (1 - rho) * variances.mean())[:, None]

    kilobases = np.array([len(utr) / 1000 for utr in utrs])
    gc = np.array([(utr.count("G") + utr.count("C")) / len(utr) for utr in utrs])
    per_length = 1 / np.sqrt(0.5 + kilobases[:, None])
    fourmers = [Counter(utr[start : start + 4] for start in range(len(utr) - 3)) for utr in utrs]
    fourmers = np.array([[counts["".join(bases)] for bases in product("ACGT", repeat=4)] for counts in fourmers])
    x = np.array([[utr.count(kmer) for kmer in kmers] for utr in utrs]) * per_length / d
    fixed = np.column_stack([np.ones(n_genes), np.log(kilobases), np.log(kilobases) ** 2, gc]) / d

    # Work in the space that the fixed effects leave. The components' effects add v Z Z' to the covariance.
    free = linalg.null_space(fixed.T)
    directions, singular_values, _ = np.linalg.svd(free.T @ (fourmers * per_length / d), full_matrices=False)
    n_components = n_genes // 10
    z = (directions * singular_values)[:, :n_components] / np.linalg.norm(1 / d)
    covariances = [np.eye(len(z)) + v * z @ z.T for v in np.logspace(-4, 2, 13)]
    precisions = np.linalg.inv(covariances)
    log_determinants = np.linalg.slogdet(covariances).logabsdet
    prior = np.sum(x**2, axis=0) / n_genes
    importance = d.ravel() ** -2 / np.mean(d**-2)
    x = free.T @ x

    for weighted in t / d.T:
        y = free.T @ weighted
        residual = y - z @ np.linalg.lstsq(z, y)[0]
        noise = residual @ residual / (len(y) - n_components) * np.average(importance, weights=weighted**2)
        probabilities = special.softmax(-0.5 * (log_determinants + precisions @ y @ y / noise))
        precision = np.tensordot(probabilities, precisions, 1)
        yield -(y @ precision @ x) / (np.diag(x.T @ precision @ x) + prior)


def test_effects_are_those_of_the_documented_regression(sequences, rng):
    sequences = dict(list(sequences.items())[:120])
    utrs = list(sequences.values())
    kmers = ["ACGTC", "AATAA", "CCGGC"]
    repression = np.array([utr.count("ACGTC") for utr in utrs])
    trend = stats.zscore([utr.count("AA") / len(utr) for utr in utrs])
    changes = rng.normal(size=(5, len(utrs))) - repression + np.arange(5)[:, None] * trend / 2
    adata = as_anndata(changes, sequences)
    mv.tl.activity(adata, sequences=sequences, motifs=mv.motifs.kmers(5)[kmers], scale="fold_change")
    np.testing.assert_allclose(adata.obsm["activity_mean"], list(documented_means(changes, utrs, kmers)), atol=1e-4)


def test_posterior_and_bayes_factor_match_numerical_integration(cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5)[["ACGTC", "AATAA"]], interval=0.9)
    inputs = current_ranking(cells, Changes()).inputs(stored_sites(cells, cells.var_names))
    model = Regression(inputs).plain(inputs.ranks.read(slice(0, 30)), 1)
    for cell, (response, predictor, noise, prior) in list(enumerate(zip(*model, strict=True)))[::5]:
        effects = np.linspace(-prior, prior, 4001)
        ratios = stats.norm.logpdf(response, effects[:, None] * predictor, noise) - stats.norm.logpdf(
            response, 0, noise
        )
        density = np.exp(ratios.sum(axis=1)) * stats.norm.pdf(effects, scale=prior)
        evidence = integrate.trapezoid(density, effects)
        mean = np.average(effects, weights=density)
        sd = np.sqrt(np.average((effects - mean) ** 2, weights=density))
        ends = np.interp([0.05, 0.95], integrate.cumulative_trapezoid(density, effects, initial=0) / evidence, effects)
        actual = [cells.obsm[f"activity_{name}"][cell, 1] for name in ("mean", "sd", "lower", "upper", "log_bf")]
        # The Bayes factor takes the deviate whose tail the activity reports, in place of mean / sd.
        z = stats.norm.isf(np.exp(-abs(cells.obsm["activity"][cell, 1])) / 2)
        log_bf = np.log(evidence) + (z**2 - (mean / sd) ** 2) / 2
        np.testing.assert_allclose(actual, [mean, sd, *ends, log_bf], atol=2e-3)
        assert z == pytest.approx(abs(mean / sd), rel=0.05)


def test_intervals_cover_the_true_effect(some_utrs, rng):
    """Rank scores are logistic, so with logistic noise they are the fold changes themselves."""
    motifs = mv.motifs.from_mirnas(MIR_122)
    effects = rng.normal(0, 0.7, (1000, 1))
    gc = np.array([(s.count("G") + s.count("C")) / len(s) for s in some_utrs.values()])
    changes = (
        rng.logistic(size=(1000, len(gc))) - effects * strengths(some_utrs, motifs).T + rng.normal(size=(1000, 1)) * gc
    )
    adata = as_anndata(changes, some_utrs)
    mv.tl.activity(adata, sequences=some_utrs, motifs=motifs, scale="fold_change", interval=0.9)
    covered = (adata.obsm["activity_lower"] < effects) & (effects < adata.obsm["activity_upper"])
    assert covered.mean() == pytest.approx(0.9, abs=0.025)


def test_trends_in_length_and_composition_are_not_regulation(some_utrs, rng):
    trends = np.array([[np.log(len(s)), s.count("A") / len(s), s.count("CC") / len(s)] for s in some_utrs.values()])
    adata = as_anndata(
        rng.normal(size=(20, 3)) @ stats.zscore(trends).T / 2 + rng.normal(size=(20, len(trends))), some_utrs
    )
    mv.pp.add_motifs(adata, mv.motifs.mirna("human"), sequences=some_utrs)
    for method in "adjusted", "bayesreact":
        mv.tl.activity(adata, method=method, scale="fold_change", key_added=method)
    adjusted, published = (np.mean(np.abs(adata.obsm[key]) > -np.log(0.01)) for key in ("adjusted", "bayesreact"))
    assert 0.005 < adjusted < 0.015 < published


def test_codon_usage_is_not_regulation(some_utrs, utrs, rng):
    """Stability follows codons, and so do the sites in the coding sequence."""
    sequences = mv.sequences.Sequences(some_utrs, coding=utrs.coding)
    coding = [sequences.coding.get(gene, "ATG") for gene in sequences]
    codons = pd.DataFrame([Counter(cds[start : start + 3] for start in range(0, len(cds), 3)) for cds in coding])
    usage = codons.fillna(0).div(codons.sum(axis=1) + 50, axis=0).to_numpy()
    trends = stats.zscore(rng.normal(size=(20, usage.shape[1])) @ usage.T, axis=1)
    adata = as_anndata(trends / 2 + rng.normal(size=trends.shape), sequences)
    mv.tl.activity(adata, sequences=sequences, motifs=mv.motifs.mirna("human"), scale="fold_change")
    assert 0.005 < np.mean(np.abs(adata.obsm["activity"]) > -np.log(0.01)) < 0.015


@pytest.mark.parametrize("logged", [False, True])
def test_depth_is_not_activity(logged, some_utrs, rng):
    """Liver, thinned to depths that span tenfold: no correlation with depth exceeds what chance gives."""
    liver = mv.datasets.tissues()["liver"].to_df().reindex(columns=list(some_utrs)).fillna(0).to_numpy(float)[0]
    depths = np.geomspace(500, 5000, 600)
    counts = rng.poisson(depths[:, None] * np.sqrt(liver) / np.sqrt(liver).sum())
    values = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True)) if logged else counts
    adata = as_anndata(sparse.csr_matrix(values), some_utrs)
    mv.tl.activity(adata, sequences=some_utrs, motifs=mv.motifs.mirna("human"))
    scores = mv.get.activity(adata).to_df()
    correlations = scores.loc[:, scores.std() > 0].corrwith(pd.Series(np.log(depths), scores.index))
    assert correlations.std() < 1.2 / np.sqrt(600)
    assert correlations.abs().max() < 4.5 / np.sqrt(600)


def test_joint_fit_takes_the_signal_from_an_overlapping_seed(some_utrs, rng):
    motifs = mv.motifs.from_mirnas({"active": "UAAGGCACGCGG", "shifted": "UUAAGGCACGCG", "z": "UGGAGUGUGACA"})
    adata = as_anndata(rng.logistic(size=(30, len(some_utrs))) - 2 * strengths(some_utrs, motifs)[:, 0], some_utrs)
    mv.tl.activity(adata, sequences=some_utrs, motifs=motifs, scale="fold_change")
    mv.tl.activity(adata, joint=True, key_added="joint")
    alone, together = (mv.get.activity(adata, key).to_df().mean() for key in ("activity", "joint"))
    assert min(alone["shifted"], together["active"]) > 10
    assert abs(together["shifted"]) < 1


def test_joint_fit_of_one_motif_is_the_plain_fit(cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5)["ACGTC"])
    mv.tl.activity(cells, joint=True, key_added="joint")
    for suffix in "", "_mean", "_sd", "_log_bf":
        np.testing.assert_allclose(cells.obsm[f"joint{suffix}"], cells.obsm[f"activity{suffix}"], atol=1e-4)
    with pytest.raises(ValueError, match="joint fit takes at most"):
        mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5), joint=True)


@pytest.mark.parametrize("with_sequences", [False, True])
def test_weights_of_a_target_table_are_used(with_sequences, sequences, rng):
    weights = rng.choice([-1.0, 1.0], 100) * rng.uniform(0.5, 1, 100)
    table = pd.DataFrame({"source": "regulator", "target": list(sequences)[:100], "weight": weights})
    adata = as_anndata(rng.normal(size=(1, 400)) - 2 * np.pad(weights, (0, 300)))
    options = {"sequences": sequences if with_sequences else None, "scale": "fold_change"}
    mv.tl.activity(adata, motifs=mv.motifs.targets(table), **options)
    mv.tl.activity(adata, motifs=mv.motifs.targets(table.drop(columns="weight")), key_added="plain", **options)
    assert adata.obsm["activity"].item() > 30 > 5 > abs(adata.obsm["plain"].item())


def test_human_target_tables_are_adjusted_without_sequences(some_utrs, rng):
    lengths = np.array([len(sequence) for sequence in some_utrs.values()])
    lists = (rng.choice(list(some_utrs), 200, replace=False, p=lengths / lengths.sum()) for _ in range(100))
    table = pd.DataFrame(
        [(f"r{i}", gene) for i, genes in enumerate(lists) for gene in genes], columns=["source", "target"]
    )
    adata = as_anndata(rng.normal(size=(5, len(lengths))) + np.log(lengths) / 2, some_utrs)
    mv.tl.activity(adata, motifs=mv.motifs.targets(table), scale="fold_change")
    assert np.mean(np.abs(adata.obsm["activity"]) > -np.log(0.01)) < 0.03


@pytest.mark.parametrize("k", [1, 2, 4])
def test_kmers_that_the_covariates_span_have_a_defined_score(k, cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(k))
    assert np.abs(cells.obsm["activity"]).max() < 15


def test_knockout_against_its_controls(shared):
    adata = mv.read_table(shared / "benchmark/amin_mir218_ko/counts.tsv.gz")
    adata.obs = pd.read_csv(shared / "benchmark/amin_mir218_ko/samples.tsv", sep="\t", index_col=0).loc[adata.obs_names]
    stand_in = shared / "reference/human_utr3_by_mouse_symbol.fa.gz"
    mv.tl.activity(adata, sequences=stand_in, motifs=mv.motifs.mirna("mouse"), control=("group", "WT"))
    assert set(mv.get.activity(adata).to_df()[adata.obs["group"] == "KO"].idxmin(axis=1)) == {"miR-218-5p"}
