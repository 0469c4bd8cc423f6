"""The sharper test for contrasts."""

import numpy as np
import pytest
from scipy import stats
from simulate import as_anndata

import motivity as mv
from motivity._numerics.methods.adjusted._extremity import Extremity, gains
from motivity._numerics.stats import deviates_of

N_GENES = 3000


@pytest.fixture(scope="module")
def scanned(utrs):
    adata = as_anndata(np.ones((1, N_GENES)), list(utrs)[::6][:N_GENES])
    families = mv.motifs.mirna("human")
    mv.pp.add_motifs(adata, families[["miR-122-5p", *families.table.index[::10]]], sequences=utrs)
    return adata


def scored(scanned, changes):
    """Return the tested deviates, and those of the logits alone."""
    adata = as_anndata(changes, scanned.var_names)
    adata.varm = dict(scanned.varm)
    adata.uns = dict(scanned.uns)
    mv.tl.activity(adata, scale="fold_change")
    return deviates_of(adata.obsm["activity"]), adata.obsm["activity_mean"] / adata.obsm["activity_sd"]


def test_independent_normal_deviates_give_a_normal_one(rng):
    shift, extremity = rng.normal(size=(2, 1, 400_000))
    deviates = shift * gains(shift, Extremity(extremity, np.array([True])))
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
    assert np.all(np.abs(tested[:, 0]) < 1.4 * np.abs(plain[:, 0]) + 0.05)
