"""What a released version stored stays usable."""

from pathlib import Path

import numpy as np
import pytest
from anndata import read_h5ad

import motivity as mv


def test_format_1():
    adata = read_h5ad(Path(__file__).parent / "data" / "format_1.h5ad")
    stored, ranks = mv.get.activity(adata), adata.layers["fc_rank"]
    assert stored.var["site"].tolist() == ["GTGCCTT", "ACACTCC", "CTACCTC"]
    assert {"mean", "sd", "log_bf", "lower", "upper"} <= set(stored.layers)
    assert mv.pl.volcano(adata, "b", show=False).collections
    assert len(mv.get.top_regulators(adata, n=1, calls_only=False)) == adata.n_obs
    assert set(mv.tl.identify(adata)["motif"]) <= set(stored.var_names)
    groupby = adata.uns["motivity"]["comparisons"]["compare"]["groupby"]
    with pytest.warns(UserWarning, match="no background"):
        assert len(mv.tl.compare(adata, groupby)) == 6
    mv.tl.activity(adata, key_added="again")
    assert mv.tl.compare(adata, groupby, key="again")["probability"].notna().all()
    assert adata.layers["fc_rank"] is ranks
    np.testing.assert_allclose(adata.obsm["again_mean"], stored.layers["mean"], atol=1e-4)
    # The stored scores have normal tails, and no floor to a small panel's noise. Both can only shrink them.
    np.testing.assert_array_less(stored.layers["sd"] - 1e-4, adata.obsm["again_sd"])
    shrinkage = adata.obsm["again"] / stored.X
    assert np.all((shrinkage > 0.7) & (shrinkage < 1.001))
