"""The sharper test for contrasts."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulate import as_anndata

import motivity as mv
from motivity._data._changes import Changes
from motivity._features.activity._motif_sets import stored_sites
from motivity._features.activity._ranks import current_ranking
from motivity._numerics.methods.adjusted import Design
from motivity._numerics.methods.adjusted._extremity import Extremity, sharpening
from motivity._numerics.methods.adjusted._regression import Regression
from motivity._numerics.sites import Encoded
from motivity._numerics.stats import deviates_of

N_GENES = 3000


@pytest.fixture(scope="module")
def scanned(utrs):
    adata = as_anndata(np.ones((1, N_GENES)), list(utrs)[::6][:N_GENES])
    families = mv.motifs.mirna("human")
    mv.pp.add_motifs(adata, families[["miR-122-5p", *families.table.index[::10]]], sequences=utrs)
    return adata


def with_changes(scanned, changes):
    adata = as_anndata(changes, scanned.var_names)
    adata.varm = dict(scanned.varm)
    adata.uns = dict(scanned.uns)
    return adata


def scored(scanned, changes, **arguments):
    """Return the tested deviates, and those of the logits alone."""
    adata = with_changes(scanned, changes)
    mv.tl.activity(adata, scale="fold_change", **arguments)
    return deviates_of(adata.obsm["activity"]), adata.obsm["activity_mean"] / adata.obsm["activity_sd"]


def test_extremity_is_regressed_on_squared_strengths_and_measured_against_decoys(scanned, utrs, rng):
    """Here a gene's noise follows its 5-mers, which spreads all motifs' deviates beyond what the residual says."""
    fivemers = Encoded.of(utrs[gene] for gene in scanned.var_names).kmer_counts(5) > 0
    changes = rng.normal(size=(1, N_GENES)) * np.exp(3 * stats.zscore(fivemers @ rng.normal(size=4**5)))
    adata = with_changes(scanned, changes)
    inputs = current_ranking(adata, Changes(), scale="fold_change").inputs(stored_sites(adata, adata.var_names))
    regression = Regression(inputs)
    fit = regression.fit_null(inputs.ranks.read(slice(0, 1))).extremity
    deviates = fit.deviates(regression._tests.squared).deviates[0]

    quantiles = (stats.rankdata(changes[0]) - 0.5) / N_GENES
    extremities = -np.log(4 * quantiles * (1 - quantiles))
    basis = Design.of(inputs.control, inputs.moments, inputs.sites, inputs.usable).basis
    squares = inputs.sites.weights.power(2).toarray()
    squares -= basis @ (basis.T @ squares)
    expected = extremities @ squares / np.linalg.norm(squares, axis=0)
    assert np.corrcoef(deviates, expected)[0, 1] > 0.97
    assert fit.noise[0] > 1.1 * fit.response.residual_variance[0]


def test_listed_targets_are_tested_on_their_shift_alone(scanned, utrs, rng):
    is_listed = np.arange(N_GENES) < 300
    table = pd.DataFrame({"source": "regulator", "target": scanned.var_names[is_listed]})
    changes = rng.normal(size=(10, N_GENES)) - is_listed * rng.gamma(0.2, 4, (10, N_GENES))
    tested, plain = scored(scanned, changes, sequences=utrs, motifs=mv.motifs.targets(table))
    assert plain.mean() > 5
    assert np.all(tested < plain + 1e-3)


def test_independent_normal_deviates_give_a_normal_one(rng):
    shift, extremity = rng.normal(size=(2, 1, 400_000))
    deviates = shift * sharpening(shift, Extremity(extremity, np.array([True])))
    assert stats.kstest(deviates[0], "norm").pvalue > 0.01
    assert np.mean(np.abs(deviates) > stats.norm.isf(5e-4)) == pytest.approx(1e-3, rel=0.15)
    np.testing.assert_array_equal(np.sign(deviates), np.sign(shift))


def test_targets_that_respond_unevenly_are_found_better_in_either_direction(scanned, rng):
    strengths = scanned.varm["motif_weights"][:, 0].toarray().T
    changes = rng.normal(size=(30, N_GENES)) - 2 * strengths * rng.gamma(0.5, 2, (30, N_GENES))
    tested, plain = scored(scanned, changes)
    assert np.mean(tested[:, 0]) > 1.05 * np.mean(plain[:, 0]) > 5
    np.testing.assert_allclose(scored(scanned, -changes)[0], -tested, atol=2e-3)


@pytest.mark.parametrize("distort", [np.positive, np.round, np.sign, lambda x: np.maximum(x, 0), lambda x: x + 2])
def test_pvalues_hold_whatever_the_ties(scanned, distort, rng):
    tested, _ = scored(scanned, distort(rng.normal(size=(100, N_GENES))))
    assert 0.004 < np.mean(np.abs(tested) > stats.norm.isf(0.005)) < 0.013


def test_targets_that_are_only_noisy_gain_little(scanned, rng):
    strengths = scanned.varm["motif_weights"][:, 0].toarray().T
    tested, plain = scored(scanned, rng.normal(size=(30, N_GENES)) * (1 + 5 * strengths))
    is_faint = np.abs(plain[:, 0]) < 2
    assert is_faint.sum() > 10
    assert np.all(np.abs(tested[is_faint, 0]) < 1.08 * np.abs(plain[is_faint, 0]) + 0.02)
