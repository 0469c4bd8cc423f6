"""Reproduce the accuracy table: `python benchmarks/accuracy.py DATA [--methods adjusted published ...]`.

DATA holds `benchmark/` and `reference/`, as docs/model.md describes. "published" is bayesReact as its paper gives it:
Poisson expectations, the Laplace posterior, and ties in the order of the genes.
"""

import argparse
import time
from collections import Counter
from functools import cache
from pathlib import Path

import _common  # noqa: F401
import numpy as np
import pandas as pd
from _studies import N_FAMILIES, conserved_families, contrasts, site, table, transcripts, tumours
from anndata import AnnData, read_h5ad
from scipy import sparse, special, stats

import motivity as mv
from motivity._numerics.sites import reverse_complement

N_DECOYS = 200
CELLS_PER_SAMPLE = 20
SMALLEST_COHORT = 20
RODENTS_AND_KNOCKOUTS = "amin_mir218_ko", "eichhorn_mir122_ko", "schratt_rat_neurons", "jeong_mir221_222_ko"


@cache
def kmer_counts(word, folder):
    return pd.Series({gene: sequence.count(word) for gene, sequence in transcripts(folder).items()})


def published_z(values, scale, sites, folder):
    values = values.loc[:, values.any()]
    if scale == "counts":
        totals = values.sum(axis=1)
        values = np.log1p(values.mul(totals.median() / totals, axis=0))
    changes = values if scale == "fold_change" else values - values.median()
    changes = changes.loc[:, changes.columns.isin(transcripts(folder))]
    orders = np.argsort(-changes.to_numpy(), axis=1, kind="stable")
    bases = pd.DataFrame({base: kmer_counts(base, folder) for base in "ACGT"}).loc[changes.columns]
    length, columns = bases.sum(axis=1), []
    for word in sites:
        chance = bases[list(word)].div(length, axis=0).prod(axis=1)
        widths = np.maximum(chance * (length - 6), 1e-6).to_numpy()[orders]
        counts = np.minimum(kmer_counts(word, folder)[changes.columns].to_numpy(), 2)[orders]
        hit, n_sites = np.nonzero(counts), max(counts[0].sum(), 1)
        positions = (widths.cumsum(axis=1)[hit] - widths[hit] / 2) / widths[0].sum()
        sums = [np.bincount(hit[0], counts[hit] * np.log(r), len(orders)) for r in (positions, 1 - positions)]
        repressed, raised = np.maximum(n_sites + np.array(sums), 0) / np.sqrt(n_sites)
        columns.append(np.where(repressed > raised, repressed, -raised))
    return np.column_stack(columns)


def motivity_z(values, scale, sites, folder, method):
    matrix = values.to_numpy(np.float32)
    adata = AnnData(
        sparse.csr_matrix(matrix) if scale == "counts" else matrix, var=pd.DataFrame(index=values.columns.astype(str))
    )
    motifs = mv.motifs.from_mirnas({word: "T" + reverse_complement(word) for word in sites})
    mv.tl.activity(adata, sequences=transcripts(folder), motifs=motifs, scale=scale, method=method)
    activity = mv.get.activity(adata, motifs=sites).X.astype(float)
    return -np.sign(activity) * special.ndtri_exp(-np.abs(activity) - np.log(2))


class Benchmark:
    def __init__(self, data, method, seed):
        self.data = data
        self.folder = data / "benchmark"
        self.method = method
        self.seed = seed

        # Decoys are shuffled conserved sites whose 6-mer core is no human miRNA's.
        rng, real = np.random.default_rng(seed), np.unique(conserved_families(data)["site"])
        taken, decoys = set(mv.motifs.mirna("human").table["site"].str[1:]), Counter()
        while len(decoys) < N_DECOYS:
            word = "".join(rng.permutation(list(rng.choice(real))))
            decoys.update([word] if word[1:] not in taken else [])
        self.decoys = sorted(decoys)

    def z(self, values, scale, sites, decoys=True, folder=None):
        """Return normal deviates for observations × genes. `folder` is that of a study with its own UTRs."""
        sites = sorted({*sites, *(self.decoys if decoys else [])})
        arguments = values, scale, sites, folder
        z = published_z(*arguments) if self.method == "published" else motivity_z(*arguments, self.method)
        return pd.DataFrame(z, columns=sites)

    def false_alarms(self, z):
        return 100 * np.mean(z[self.decoys].abs() > stats.norm.isf(0.005))

    def separation(self, study):
        folder = self.folder / study
        own_utrs = folder if (folder / "utr3.fa.gz").exists() else None
        separations = []
        for contrast in contrasts(folder):
            z = self.z(contrast.changes.to_frame().T, "fold_change", [contrast.site], folder=own_utrs).iloc[0]
            separations.append((z[contrast.site] - z[self.decoys].mean()) / z[self.decoys].std())
        return np.median(separations)

    def thinned(self):
        folder, rng = self.folder / "mcgeary_hela", np.random.default_rng(self.seed)
        counts, experiments = table(folder / "counts.tsv.gz").T, table(folder / "samples.tsv")["experiment"]
        origin = experiments.repeat(CELLS_PER_SAMPLE)
        sites = table(folder / "truth.tsv")["sequence"].map(site)[origin].to_numpy()
        shares = counts.div(counts.sum(axis=1), axis=0).loc[origin.index]
        for depth in 2_000, 10_000:
            depths = (depth * rng.lognormal(0, 0.3, len(origin))).astype(int)
            cells = pd.DataFrame(rng.multinomial(depths, shares.to_numpy()), columns=counts.columns)
            z = self.z(cells, "counts", sites, decoys=False)
            yield f"1 - AUC at {depth:,} UMIs", 1 - np.mean([auc(z[word], sites == word) for word in z])

    def tumours(self):
        rna, levels, cohorts = tumours(self.data)
        z = self.z(rna, "log", levels.columns).set_axis(rna.index)
        yield "TCGA: Spearman with measured miRNA", z.corrwith(levels, method="spearman").mean()
        large = [members for _, members in levels.groupby(cohorts) if len(members) >= SMALLEST_COHORT]
        within = [z.loc[members.index].corrwith(members, method="spearman").mean() for members in large]
        yield "TCGA: the same within cohorts", np.mean(within)
        yield "TCGA: % of decoys at p < 0.01", self.false_alarms(z)

    def cortex(self):
        adata = read_h5ad(self.folder / "camp_cortex/data.h5ad")
        z = self.z(adata.to_df(), "counts", ["GTGCCTT"])
        yield (
            "Cortex: AUC of miR-124 for neurons",
            auc(z["GTGCCTT"], adata.obs["cell_type"].str.startswith("N").to_numpy(bool)),
        )
        yield "Cortex: % of decoys at p < 0.01", self.false_alarms(z)

    def further_checks(self):
        """Measure on data to which nothing was fitted."""
        human = mv.motifs.mirna("human")
        rna, levels = (table(self.folder / f"thyroid/{name}.tsv.gz").T for name in ("mrna", "mirna"))
        members = human.table.set_index("site")["members"].str.split("/").explode()
        levels = levels.div(levels.sum(axis=1), axis=0).T.groupby(pd.Series(members.index, members)).sum().T
        top = levels.mean().nlargest(N_FAMILIES).index
        z = self.z(rna, "counts", top, decoys=False).set_axis(rna.index)
        yield "Thyroid: Spearman with measured miRNA", z.corrwith(levels[top], method="spearman").mean()

        tissues = table(self.folder / "gtex_tissues/expr.tsv.gz").T
        expected = table(self.folder / "gtex_tissues/truth.tsv")["mirna"].map(
            lambda name: human[name].table["site"].item()
        )
        z = self.z(tissues, "counts", expected).set_axis(tissues.index)
        z = z.sub(z[self.decoys].mean(axis=1), axis=0).div(z[self.decoys].std(axis=1), axis=0)
        yield "GTEx: separation", np.median([z.loc[pair] for pair in expected.items()])
        yield "Selbach: separation", self.separation("selbach_hela")
        yield "Fly: separation", self.separation("agarwal_fly")
        for study in RODENTS_AND_KNOCKOUTS:
            yield f"{study}: separation", self.separation(study)

    def measures(self):
        start = time.perf_counter()
        yield "Liu and Wang: separation", self.separation("liu_wang_hela")
        yield "McGeary: separation", self.separation("mcgeary_hela")
        yield from self.thinned()
        yield from self.tumours()
        yield from self.cortex()
        yield "Seconds for the rows above", time.perf_counter() - start
        yield from self.further_checks()


def auc(scores, positive):
    return stats.mannwhitneyu(scores[positive], scores[~positive]).statistic / (positive.sum() * (~positive).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", default=["adjusted", "published"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = {method: dict(Benchmark(options.data, method, options.seed).measures()) for method in options.methods}
    print(pd.DataFrame(results).round(4).to_string())
