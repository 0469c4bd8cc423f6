"""The default call finds the right matrix and scale in any state of an object, or asks."""

import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from anndata import read_h5ad
from mudata import MuData, read_h5mu
from simulate import as_anndata, random_counts

import motivity as mv

WORDS = mv.motifs.kmers(5)
pytestmark = pytest.mark.filterwarnings("ignore:.*(zero-centering|densif).*")


def choice(adata, **options):
    mv.pp.rank_fold_changes(adata, **options)
    return tuple(adata.uns["motivity"]["ranks"][name] for name in ("layer", "scale"))


def per_million(x):
    return 1e6 * x / x.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("level", [0.1, 300], ids=["cells", "bulk"])
@pytest.mark.parametrize(
    ("transform", "scale"),
    [
        (lambda x: x, "counts"),
        (per_million, "counts"),
        (lambda x: per_million(x) / 1e6, "counts"),
        (lambda x: per_million(x) / 2000, "counts"),
        (lambda x: np.log1p(per_million(x) / 100), "log"),
        (lambda x: np.log2(per_million(x) + 1), "log"),
        (lambda x: np.log10(per_million(x) + 1), "log"),
    ],
)
def test_auto_scale(level, transform, scale, rng):
    assert choice(as_anndata(transform(random_counts(rng, 20, 2000, level)))) == ("X", scale)


@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_an_unknown_scale_is_asked_for(draw, rng):
    with pytest.raises(ValueError, match=r"cannot be known.*scale='counts'"):
        mv.pp.rank_fold_changes(as_anndata(getattr(rng, draw)(size=(5, 100))))


def logged(adata):
    adata = adata.copy()
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    return adata


@pytest.mark.parametrize("scaling", [{"max_value": 10}, {"zero_center": False}, None])
def test_raw_is_used_when_x_is_scaled_or_cut(cells, sequences, scaling, caplog, tmp_path):
    full = logged(cells)
    adata = full.copy()
    adata.raw = adata
    adata = adata[:, :60].copy()
    if scaling is not None:
        sc.pp.scale(adata, **scaling)
    mv.tl.activity(full, sequences=sequences, motifs=WORDS)
    mv.pp.add_motifs(adata, WORDS, sequences=sequences)
    mv.tl.activity(adata)
    assert "using .raw (400 genes) as log expression" in caplog.text
    np.testing.assert_allclose(adata.obsm["activity"], full.obsm["activity"], atol=1e-4)
    assert set(mv.get.activity(adata).obsm) == set()

    adata.write_h5ad(tmp_path / "cut.h5ad")
    part, full = read_h5ad(tmp_path / "cut.h5ad")[:20].copy(), full[:20].copy()
    for each in part, full:
        mv.tl.activity(each)
    np.testing.assert_allclose(part.obsm["activity"], full.obsm["activity"], atol=1e-4)


@pytest.mark.parametrize("zero_center", [True, False])
def test_scaled_values_are_never_scored(cells, zero_center):
    adata = logged(cells)
    sc.pp.scale(adata, zero_center=zero_center)
    for scale in "auto", "log":
        with pytest.raises(ValueError, match="has been scaled"):
            mv.pp.rank_fold_changes(adata, scale=scale)
    adata.layers["counts"] = cells.X
    assert choice(adata) == ("counts", "counts")


def test_scaling_is_seen_without_its_record(cells):
    adata = logged(cells)
    adata.raw = adata.copy()
    sc.pp.scale(adata, zero_center=False)
    del adata.var["std"]
    assert choice(adata) == ("raw", "log")


def test_variable_genes_alone_bring_a_warning(cells):
    cells.var["highly_variable"] = True
    with pytest.warns(UserWarning, match="only the variable genes"):
        mv.pp.rank_fold_changes(cells)


def test_fractions_rank_like_parts_per_million(rng):
    values = per_million(random_counts(rng, 5, 2000, 300))
    ppm, fractions = as_anndata(values), as_anndata(values / 1e6)
    assert choice(ppm) == choice(fractions)
    assert np.corrcoef(ppm.layers["fc_rank"].ravel(), fractions.layers["fc_rank"].ravel())[0, 1] > 0.999


def test_a_log_profile_is_no_control_for_counts(rng):
    counts = random_counts(rng, 5, 2000, 300)
    with pytest.raises(ValueError, match="does not fit"):
        mv.pp.rank_fold_changes(as_anndata(counts), control=np.log2(counts[0] + 1))


def test_x_is_used_when_only_a_layer_was_scaled(cells):
    adata = logged(cells)
    adata.layers["scaled"] = adata.X.copy()
    sc.pp.scale(adata, layer="scaled")
    assert choice(adata) == ("X", "log")


def test_mudata(cells, sequences, tmp_path, rng):
    plain, groups = cells.copy(), cells.obs.pop("group")
    mdata = MuData({"mirna": as_anndata(rng.random((35, 3)), "abc")[::-1].copy(), "rna": cells})
    mdata.obs["group"], mdata.obsm["X_umap"] = groups.astype("category"), rng.random((35, 2))
    for data in plain, mdata:
        mv.tl.activity(data, sequences=sequences, motifs=WORDS, control=("group", "untreated"))
    mdata.write(tmp_path / "paired.h5mu")
    result = mv.get.activity(read_h5mu(tmp_path / "paired.h5mu"))
    np.testing.assert_array_equal(result.X, plain.obsm["activity"])
    assert result.obs["group"].tolist() == groups.tolist()
    np.testing.assert_array_equal(result.obsm["X_umap"], mdata.obsm["X_umap"][:4:-1])
    with pytest.raises(KeyError, match="no modality 'gex'"):
        mv.tl.activity(mdata, mod="gex")


def test_mouse_data_with_human_sequences_or_mirnas(utrs):
    adata = as_anndata(np.eye(3, 500), [gene.capitalize() for gene in list(utrs)[3000:3500]])
    with pytest.raises(ValueError, match=r"mouse.*sequences are human"):
        mv.tl.activity(adata, sequences=utrs, motifs=WORDS)
    with pytest.raises(ValueError, match=r"mouse.*miRNAs are human"):
        mv.tl.activity(adata, sequences=dict.fromkeys(adata.var_names, "ACGT" * 9), motifs=mv.motifs.mirna("human"))


def test_pbmc_scores_agree_across_ids_and_states(pbmc, utrs):
    motifs = mv.motifs.mirna("human")
    motifs = motifs[motifs.table.index[:100]]

    def scores(adata):
        mv.tl.activity(adata, sequences=utrs, motifs=motifs)
        return adata.obsm["activity"]

    ids = utrs.ids.reindex(pbmc.var_names).dropna()
    ids = ids[ids.apply(lambda column: column.isin(utrs.ids[column.name].drop_duplicates(keep=False))).all(axis=1)]
    counts = pbmc[:400, ids.index].copy()
    expected = scores(counts.copy())
    assert ids.shape[1] == 3
    for names in *ids.to_numpy().T, ids.iloc[:, 0] + ".7":
        np.testing.assert_array_equal(scores(as_anndata(counts.X, names)), expected)
    unnamed = as_anndata(counts.X)
    unnamed.var["gene_ids"] = ids.iloc[:, 0].to_numpy()
    np.testing.assert_array_equal(scores(unnamed), expected)

    adata = logged(counts)
    from_logs = scores(adata.copy())
    assert pd.Series(from_logs.ravel()).corr(pd.Series(expected.ravel())) > 0.97
    adata.raw = adata
    adata = adata[:, :2000].copy()
    sc.pp.scale(adata, max_value=10)
    np.testing.assert_array_equal(scores(adata), from_logs)
