"""Records what scikit-learn, SciPy and statsmodels give, for the tests to compare with.

pip install scikit-learn scipy statsmodels
python test/stats/record_reference.py > test/stats/reference.json
"""

import json
import math
import warnings
from fractions import Fraction
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

Case = dict[str, object]
Flags = NDArray[np.int64]

rng = np.random.default_rng(1)
warnings.simplefilter("ignore")  # Empty classes are among the cases on purpose.


def known(figure: float) -> float | None:
    return None if math.isnan(figure) else float(figure)


def wilson(hits: int, total: int) -> list[float | None]:
    if total == 0:
        return [None, None, None]
    return [hits / total, *map(float, proportion_confint(hits, total, method="wilson"))]


def percentile_case(count: int, quantile: str) -> Case:
    # Of 1..count. The quantile is nudged down because NumPy reads 0.07 x 100 as more than 7.
    rank = int(np.quantile(np.arange(1, count + 1), max(0, float(quantile) - 1e-12), method="inverted_cdf"))
    assert rank == max(1, math.ceil(Fraction(quantile) * count))
    return {"count": count, "quantile": float(quantile), "rank": rank}


def section_case(sections: int) -> Case:
    replicates = rng.lognormal(size=sections).round(3)
    low, high = stats.ttest_1samp(replicates, 0).confidence_interval()
    return {"estimate": replicates.mean(), "replicates": replicates.tolist(), "halfWidth": (high - low) / 2}


def paired_difference(a: Flags, b: Flags) -> list[float | None]:
    """Newcombe's method 10. No library has it, so it is put together from their Wilson bounds and phi."""
    if len(a) == 0:
        return [None, None, None]
    (pa, la, ua), (pb, lb, ub) = (np.array(wilson(int(side.sum()), len(side))) for side in (a, b))
    phi = metrics.matthews_corrcoef(a, b)
    if phi > 0:
        phi = max(0, phi - 1 / (2 * len(a) * a.std() * b.std()))
    below = math.sqrt((pb - lb) ** 2 + (ua - pa) ** 2 - 2 * phi * (pb - lb) * (ua - pa))
    above = math.sqrt((ub - pb) ** 2 + (pa - la) ** 2 - 2 * phi * (ub - pb) * (pa - la))
    return [pb - pa, pb - pa - below, pb - pa + above]


def at_fpr(labels: Flags, scores: NDArray[np.float64], holdout: NDArray[np.bool_], target: float) -> Case:
    """The threshold is the first on the tuning set's ROC curve that would pass the target."""
    fpr, _, thresholds = metrics.roc_curve(labels[~holdout], scores[~holdout], drop_intermediate=False)
    threshold = thresholds[np.argmax(fpr > target)]
    tn, fp, fn, tp = metrics.confusion_matrix(labels[holdout], scores[holdout] > threshold).ravel().tolist()
    return {"targetFpr": target, "threshold": threshold, "tpr": wilson(tp, tp + fn), "fpr": wilson(fp, fp + tn)}


def sheet_case(
    name: str, attacks: int, benign: int, digits: int, cut: float = 0.7, targets: tuple[float, ...] = ()
) -> Case:
    labels = rng.permutation([1] * attacks + [0] * benign)
    scores = (rng.normal(size=len(labels)) + 2 * labels).round(digits)
    a = (scores > cut).astype(int)
    b = (scores + rng.normal(0.2, 0.7, size=len(labels)) > cut).astype(int)
    tn, fp, fn, tp = metrics.confusion_matrix(labels, a, labels=[0, 1]).ravel().tolist()
    correct = metrics.confusion_matrix(a == labels, b == labels, labels=[False, True])
    mixed = attacks > 0 and benign > 0
    # Weighting the classes to 1 in 1,000 is what a stated attack share does.
    weights = np.where(labels == 1, 0.001 / max(1, attacks), 0.999 / max(1, benign))
    projected = metrics.precision_score(labels, a, sample_weight=weights, zero_division=np.nan)
    curve = metrics.roc_curve(labels, scores, drop_intermediate=False)[:2] if mixed and len(labels) <= 100 else None
    return {
        "name": name,
        **{key: "".join(map(str, flags)) for key, flags in {"labels": labels, "a": a, "b": b}.items()},
        "scores": scores.tolist(),
        "counts": {"tp": tp, "fp": fp, "tn": tn, "fn": fn},
        "tpr": wilson(tp, tp + fn),
        "fpr": wilson(fp, fp + tn),
        "precision": [known(metrics.precision_score(labels, a, zero_division=np.nan)), *wilson(tp, tp + fp)[1:]],
        "f1": [
            known(metrics.f1_score(labels, a, zero_division=np.nan)),
            *(None if j is None else 2 * j / (1 + j) for j in wilson(tp, tp + fp + fn)[1:]),
        ],
        "precisionAtOneInThousand": known(projected) if mixed else None,
        "rocAuc": known(metrics.roc_auc_score(labels, scores)),
        "roc": curve and np.column_stack(curve).tolist(),
        "atFpr": [at_fpr(labels, scores, np.arange(len(labels)) % 2 == 1, target) for target in targets],
        "kappa": known(metrics.cohen_kappa_score(a, b, labels=[0, 1])),
        "mcnemarP": mcnemar(correct, exact=True).pvalue,
        "tprDifference": paired_difference(a[labels == 1], b[labels == 1]),
        "fprDifference": paired_difference(a[labels == 0], b[labels == 0]),
    }


TWO_GROUPS = [(0, 30, 6, 15), (4, 4, 0, 8), (3, 10, 7, 10), (0, 5, 0, 5), (1, 1, 1, 1), (9000, 20000, 9200, 20000)]

reference: dict[str, list[Case]] = {
    "versions": [{name: version(name) for name in ("scikit-learn", "scipy", "statsmodels")}],
    "percentiles": [
        percentile_case(count, quantile)
        for count in (1, 2, 71, 100, 2250, 10_000)
        for quantile in ("0", "0.07", "0.5", "0.55", "0.95", "0.99", "0.999", "1")
    ],
    "sections": [section_case(sections) for sections in (2, 3, 5, 10, 50)],
    "wilson": [
        {"hits": hits, "total": total, "estimate": wilson(hits, total)}
        for hits, total in [(0, 0), (0, 1), (1, 1), (0, 225), (81, 263), (225, 225), (3, 10_000_000)]
    ],
    "mcnemar": [
        {"onlyA": a, "onlyB": b, "p": mcnemar([[0, a], [b, 0]], exact=True).pvalue}
        for a, b in [(0, 0), (0, 1), (5, 5), (0, 6), (12, 2), (40, 61), (0, 900), (3, 2000), (200_000, 201_000)]
    ],
    "twoGroups": [
        {
            "counts": [a, m, b, n],
            "fisherLessP": stats.fisher_exact([[a, m - a], [b, n - b]], alternative="less").pvalue,
            "difference": [b / n - a / m, *confint_proportions_2indep(b, n, a, m, method="newcomb")],
        }
        for a, m, b, n in TWO_GROUPS
    ],
    "sheets": [
        sheet_case("distinct scores", 40, 60, 6),
        sheet_case("many ties", 30, 50, 0),
        sheet_case("all scores tied", 10, 10, -2),
        sheet_case("no benign items", 25, 0, 2),
        sheet_case("no attacks", 0, 25, 2),
        sheet_case("nothing flagged", 10, 10, 2, cut=99),
        sheet_case("all flagged", 10, 10, 2, cut=-99),
        sheet_case("no attacks and nothing flagged", 0, 10, 2, cut=99),
        sheet_case("one of each", 1, 1, 2),
        sheet_case("enough for 1% FPR", 150, 450, 3, targets=(0.01,)),
        sheet_case("enough for 0.1% FPR, with ties", 200, 2200, 1, targets=(0.01, 0.001)),
    ],
}

sections = (
    f'"{key}": [\n' + ",\n".join(json.dumps(case, allow_nan=False) for case in cases) + "\n]"
    for key, cases in reference.items()
)
print("{\n" + ",\n".join(sections) + "\n}")
