"""Makes gene counts of a quantifier's estimates, by tximport's method (Soneson et al. 2015).

A gene that switches to a longer isoform gets more reads from as many molecules. PyDESeq2 takes no
offset for each gene, so the correction goes into the counts, as with tximport's lengthScaledTPM.
"""

from collections.abc import Sequence

import numpy as np

from vouchline_workflows.research.study.frames import Matrix

# Of the reads, the TPM and the effective length.
HEADINGS = {
    "salmon": ("NumReads", "TPM", "EffectiveLength"),
    "kallisto": ("est_counts", "tpm", "eff_length"),
    "RSEM": ("expected_count", "TPM", "effective_length"),
}
HOW = {
    True: "Counts were made from abundances and each gene's mean transcript length over the"
    " samples, by tximport's method lengthScaledTPM.",
    False: "Counts were not corrected for transcript length.",
}


def by_gene(owners: Sequence[str], values: Matrix) -> tuple[list[str], Matrix]:
    """Sums reads and TPM. A gene's length is its transcripts', weighted by their abundance."""
    places = {gene: row for row, gene in enumerate(dict.fromkeys(owners))}
    rows, (reads, tpm, length) = [places[each] for each in owners], values.T
    reads, tpm, weighted = (np.bincount(rows, each) for each in (reads, tpm, tpm * length))
    return [*places], np.column_stack([reads, tpm, weighted / np.where(tpm > 0, tpm, 1)])


def length_scaled(reads: Matrix, abundances: Matrix) -> Matrix:
    """Each sample keeps its total."""
    tpm, lengths = abundances[..., 0], abundances[..., 1]
    # Where a gene isn't expressed, its length is the geometric mean of the other samples'.
    is_known = (tpm > 0) & (lengths > 0)
    logs = np.log(lengths, out=np.zeros_like(lengths), where=is_known)
    usual = np.exp(logs.sum(axis=1) / np.maximum(is_known.sum(axis=1), 1))
    scaled = tpm * np.where(is_known, lengths, usual[:, None]).mean(axis=1, keepdims=True)
    counts: Matrix = scaled * reads.sum(axis=0) / np.maximum(scaled.sum(axis=0), 1e-300)
    return counts
