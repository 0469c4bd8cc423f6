"""How often the default method gives small p-values where there is nothing to find.

`python benchmarks/tails.py DATA [--seed N] [--only PART ...]`; docs/model.md describes the folder.
Figures are the share of scores below a p-value over that p-value, so 1 is exact.
"""

import argparse
import logging
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from _studies import shuffle_genes
from anndata import AnnData, read_h5ad
from scipy import sparse

import motivity as mv

LEVELS = (1e-2, 1e-4, 1e-6)
SIZES = (1, 2, 5, 10, 20, 50, 200)
SETS_PER_SIZE = 300
N_SHUFFLES = 4
CELLS = ("pbmc3k", "kang_ifnb", "campbell_hypothalamus", "stahl_mob_spatial", "camp_cortex")


@cache
def utrs(study):
    if study in {"campbell_hypothalamus", "stahl_mob_spatial"}:
        return mv.sequences.read(DATA / "reference/human_utr3_by_mouse_symbol.fa.gz")
    return mv.datasets.example_utrs()


def cells(study):
    return read_h5ad(DATA / "benchmark" / study / "data.h5ad")


def samples(path):
    table = pd.read_csv(DATA / "benchmark" / path, sep="\t", index_col=0).dropna()
    return AnnData(table[~table.index.duplicated()].T.astype("float32"))


def naive_t_cells():
    adata = cells("pbmc3k")
    return adata[adata.obs["cell_type"] == "Naive CD4 T"].copy()


def by_abundance(adata, sequences):
    """Return the expressed genes that have a sequence, the rarest first."""
    totals = pd.Series(np.ravel(abs(adata.X).sum(axis=0)), adata.var_names)
    return np.array([gene for gene in totals[totals > 0].sort_values(kind="stable").index if gene in sequences])


def gene_sets(sets):
    return mv.motifs.targets(pd.Series(sets).explode().rename_axis("source").reset_index(name="target"))


def scores(adata, sequences, motifs, **options):
    adata = adata.copy()
    mv.tl.activity(adata, sequences=sequences, motifs=motifs, **options)
    return mv.get.activity(adata).to_df()


def excess(activity, level):
    return np.mean(np.abs(activity.to_numpy()) > -np.log(level)) / level


def report(name, activity, *, by_size=False):
    line = f"{name:42}" + "".join(f"{excess(activity, level):9.2f}" for level in LEVELS)
    if by_size:
        sizes = activity.columns.str.split("_").str[0].astype(int)
        line += "  |" + "".join(f"{excess(activity.loc[:, sizes == size], 1e-4):7.1f}" for size in SIZES)
    print(line, flush=True)


def random_sets(name, adata, sequences, rng, genes=None, **options):
    genes = by_abundance(adata, sequences) if genes is None else genes
    sets = {f"{size}_{i}": rng.choice(genes, size, replace=False) for size in SIZES for i in range(SETS_PER_SIZE)}
    activity = scores(adata, sequences, gene_sets(sets), **options)
    report(name, activity, by_size=True)
    return activity


def sets_in_cells(rng):
    random_sets("naive CD4 T cells", naive_t_cells(), utrs("pbmc3k"), rng)
    for study in CELLS:
        adata = cells(study)
        activity = random_sets(study, adata, utrs(study), rng, scale="counts")
        depths = np.ravel((adata.X > 0).sum(axis=1))
        report("  shallowest fifth", activity[depths <= np.quantile(depths, 0.2)], by_size=True)
        report("  deepest fifth", activity[depths >= np.quantile(depths, 0.8)], by_size=True)
        genes = by_abundance(adata, utrs(study))
        random_sets("  rarer half of genes", adata, utrs(study), rng, genes[: len(genes) // 2], scale="counts")
        random_sets("  most abundant 1,000 genes", adata, utrs(study), rng, genes[-1000:], scale="counts")


def controls(rng):
    sequences = utrs("pbmc3k")
    adata = cells("pbmc3k")
    adata.X = sparse.csr_matrix(adata.X.multiply(1e4 / adata.X.sum(axis=1))).log1p()
    random_sets("pbmc3k, log-normalised", adata, sequences, rng)
    random_sets("kang_ifnb, 16 batches", cells("kang_ifnb"), sequences, rng, batch_key="sample")
    adata = cells("pbmc3k")
    for n_controls in 50, 500:
        adata.obs["is_control"] = np.where(rng.permutation(adata.n_obs) < n_controls, "yes", "no")
        random_sets(
            f"pbmc3k, {n_controls} cells as control group", adata, sequences, rng, control=("is_control", "yes")
        )
        reference = adata[adata.obs["is_control"] == "yes"].copy()
        mv.pp.rank_fold_changes(reference)
        others = adata[adata.obs["is_control"] == "no"]
        random_sets(f"pbmc3k, {n_controls} cells as reference", others, sequences, rng, control=reference)


def bulk(rng):
    sequences = utrs("tcga_rnaseq")
    tumours = samples("tcga_rnaseq/mrna.tsv.gz")
    random_sets("tcga_rnaseq", tumours, sequences, rng, scale="log")
    counts = samples("mcgeary_hela/counts.tsv.gz")
    random_sets("mcgeary_hela, counts", counts, sequences, rng, scale="counts")
    changes = samples("liu_wang_hela/logfc.tsv.gz")
    genes = by_abundance(changes, sequences)
    sets = gene_sets({f"{size}_{i}": rng.choice(genes, size, replace=False) for size in SIZES for i in range(2000)})
    mv.pp.add_motifs(changes, sets, sequences=sequences)
    each = [scores(changes[[name]], None, None, scale="fold_change") for name in changes.obs_names]
    report("liu_wang_hela, one contrast at a time", pd.concat(each), by_size=True)
    changes.X[np.abs(changes.X) < np.quantile(np.abs(changes.X), 0.9, axis=1, keepdims=True)] = 0
    each = [scores(changes[[name]], None, None, scale="fold_change") for name in changes.obs_names]
    report("  with the smallest 90% of changes zero", pd.concat(each), by_size=True)
    mv.pp.add_motifs(tumours, sets, sequences=sequences)
    each = [scores(tumours[rng.permutation(tumours.n_obs)[:6]], None, None, scale="log") for _ in range(5)]
    report("tcga_rnaseq, six samples at a time", pd.concat(each), by_size=True)


def panels(rng):
    sequences = utrs("pbmc3k")
    families = mv.motifs.mirna("human")
    studies = ("pbmc3k", cells("pbmc3k"), "counts"), ("tcga_rnaseq", samples("tcga_rnaseq/mrna.tsv.gz"), "log")
    for study, adata, scale in studies:
        genes = by_abundance(adata, sequences)
        for n_genes in 100, 300, 1000:
            panel = rng.choice(genes[len(genes) // 2 :], n_genes, replace=False)
            activity = scores(adata[:, panel], shuffle_genes(sequences, panel, rng), families, scale=scale)
            report(f"{study}, families in {n_genes:,} genes", activity)
        report(
            f"{study}, families in all genes",
            scores(adata, shuffle_genes(sequences, genes, rng), families, scale=scale),
        )


def contrasts(rng):
    """Score real contrasts, whole and in parts, with shuffled sequences. Ties must not mislead their sharper test."""
    sequences = utrs("liu_wang_hela")
    changes = samples("liu_wang_hela/logfc.tsv.gz")
    genes = by_abundance(changes, sequences)
    values = changes[:, genes].to_df()
    families = mv.motifs.mirna("human")
    cases = {
        "families": (values, families),
        "families in 2,000 genes": (values.sample(2000, axis=1, random_state=rng), families),
        "families in 600 genes": (values.sample(600, axis=1, random_state=rng), families),
        "families, changes rounded": (values.round(), families),
        "families, falls set to zero": (values.clip(lower=0), families),
        "8-mers": (values, mv.motifs.kmers(8)),
    }
    for name, (table, motifs) in cases.items():
        draws = []
        for _ in range(N_SHUFFLES if motifs is families else 1):
            adata = AnnData(table)
            mv.pp.add_motifs(adata, motifs, sequences=shuffle_genes(sequences, table.columns, rng))
            draws += [scores(adata[[contrast]], None, None, scale="fold_change") for contrast in adata.obs_names]
        report(f"contrasts, {name}", pd.concat(draws))


def kmers(rng):
    adata = naive_t_cells()
    sequences = shuffle_genes(utrs("pbmc3k"), by_abundance(adata, utrs("pbmc3k")), rng)
    report("naive CD4 T cells, 8-mers", scores(adata, sequences, mv.motifs.kmers(8)))


def mirtarbase(rng):
    motifs = mv.motifs.targets(DATA / "reference/mirtarbase_human.tsv.gz")
    activity = scores(cells("pbmc3k"), utrs("pbmc3k"), motifs)
    report("pbmc3k, miRTarBase", activity)
    print(f"  cells with a Bonferroni hit: {np.mean(activity.abs().max(axis=1) > -np.log(0.05 / len(motifs))):.1%}")


def planted(rng):
    """Raise each of 50 small sets in 2% of the observations, and count how often it reaches p < 1e-4 there."""
    sequences = utrs("pbmc3k")
    studies = ("pbmc3k", cells("pbmc3k"), "counts"), ("tcga_rnaseq", samples("tcga_rnaseq/mrna.tsv.gz"), "log")
    for study, adata, scale in studies:
        for size in 5, 20:
            members = rng.choice(by_abundance(adata, sequences), (50, size), replace=False)
            is_raised = rng.random((adata.n_obs, 50)) < 0.02
            rows, sets = np.nonzero(is_raised)
            places = np.repeat(rows, size), adata.var_names.get_indexer(members[sets].ravel())
            gains = rng.poisson(1, len(places[0])) if scale == "counts" else np.full(len(places[0]), 2)
            raised = adata.copy()
            gains = sparse.csr_matrix((gains, places), adata.shape, dtype=np.float32)
            raised.X = raised.X + (gains if sparse.issparse(raised.X) else gains.toarray())
            motifs = gene_sets({f"{i:02}": genes for i, genes in enumerate(members)})
            found = scores(raised, sequences, motifs, scale=scale).to_numpy()[is_raised] < np.log(1e-4)
            change = "one more read a gene" if scale == "counts" else "fourfold"
            print(f"{study}, {size} genes, {change}: {found.mean():.0%} found", flush=True)


PARTS = {part.__name__: part for part in (sets_in_cells, controls, bulk, panels, contrasts, kmers, mirtarbase, planted)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    DATA = arguments.data
    logging.getLogger("motivity").setLevel(logging.ERROR)
    header = "".join(f"{level:9.0e}" for level in LEVELS) + "  |" + "".join(f"{size:7}" for size in SIZES)
    print(f"{'p below':42}{header}  genes, at 1e-04")
    for name in arguments.only:
        PARTS[name](np.random.default_rng(arguments.seed))
