"""The page of `agree`, and its lines for the terminal."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from coronaria.cohort.agreement.figures import Agreement, Comparison, QuantityAgreement, Study
from coronaria.cohort.agreement.reads import QUANTITIES, STENOSIS, Figures
from coronaria.reports import blocks
from coronaria.reports.charts import Series, chart
from coronaria.reports.page import Section, page

_TITLES = {name: quantity.title for name, quantity in QUANTITIES.items()} | {
    f"{STENOSIS}_matched": "Diameter stenosis, %, matched lesions alone"
}
_CALLS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "sensitivity_at_worst": "Sensitivity, if a scan that is not measurable is a miss",
    "ppv_at_worst": "PPV, if a lesion that is not read is false",
}


def agreement_page(agreement: Agreement) -> str:
    sections = [section for study in agreement.studies for section in _study_sections(study)]
    return page(
        "Agreement", sections, subtitle="With 95 % intervals. A lesion that one side missed reads 0 % there."
    )


def agreement_lines(agreement: Agreement) -> Iterator[str]:
    for study in agreement.studies:
        for each in study.comparisons:
            yield f"{_title(each)}: {_counts(each)}"
            for name, figures in each.quantities.items():
                error, icc = figures.mean_error.text(_digits(name)), figures.icc.text(2)
                yield f"  {_TITLES[name]}: mean error {error}, ICC {icc}"
            if each.weighted_kappa.n:
                yield f"  Weighted kappa of grades: {each.weighted_kappa.text(2)}"
            for cut, calls in each.at_cut_off.items():
                yield f"  At {cut} %: " + ", ".join(
                    f"{_CALLS[key]} {calls[key].text(2)}" for key in [*_CALLS][:4]
                )
        for name, icc_of_all in study.icc_of_readers.items():
            yield f"{_TITLES[name]}: ICC of all readers {icc_of_all.text(2)}"


def _title(comparison: Comparison) -> str:
    return f"{comparison.tested} against {comparison.reference}"


def _counts(comparison: Comparison) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in comparison.counts.items() if count)


def _digits(name: str) -> int:
    return 1 if "percent" in name else 2


def _study_sections(study: Study) -> Iterator[Section]:
    for each in study.comparisons:
        body = blocks.paragraph(f"{study.title}: {_counts(each)}.") + _errors(each) + _calls(each)
        plots = (_plot(name, figures) for name, figures in each.quantities.items() if name in QUANTITIES)
        yield Section(_title(each), body + Markup().join(plots))
    if study.icc_of_readers:
        rows = (
            (
                _TITLES[name],
                icc.n,
                icc.text(2),
                joint.text(2) if (joint := study.icc_with_coronaria.get(name)) else None,
            )
            for name, icc in study.icc_of_readers.items()
        )
        yield Section(
            "All readers together", blocks.table(("", "n", "ICC", "ICC, with coronaria as one more"), rows)
        )
    if open_items := [item for item in study.items if item.outcome not in ("matched", "both clear")]:
        listed = (
            (
                item.outcome,
                ", ".join(map(str, item.lines)),
                item.subject,
                ", ".join(item.scans),
                item.segment,
                ", ".join(f"{reader} {_percent(figures)}" for reader, figures in item.readers.items()),
                _percent(item.found),
                item.remark,
            )
            for item in open_items
        )
        columns = ("Outcome", "Lines", "Subject", "Scans", "Segment", "Read", "Found", "Remark")
        yield Section("Without a match", blocks.table(columns, listed))


def _percent(figures: Figures) -> str:
    return blocks.number(figures.get(STENOSIS), 0, "%")


def _errors(comparison: Comparison) -> Markup:
    rows = (
        (
            _TITLES[name],
            len(each.values),
            *(estimate.text(_digits(name)) for estimate in (each.mean_error, each.mean_absolute_error)),
            *(
                limit.text(_digits(name))
                for limit in (each.bland_altman.lower_limit, each.bland_altman.upper_limit)
            ),
            each.icc.text(2),
        )
        for name, each in comparison.quantities.items()
    )
    columns = ("", "n", "Mean error", "Mean absolute error", "Lower limit", "Upper limit", "ICC")
    return blocks.table(columns, rows) if comparison.quantities else Markup()


def _calls(comparison: Comparison) -> Markup:
    if not (cuts := comparison.at_cut_off):
        return Markup()
    rows = (
        (title, *(f"{calls[key].text(2)}, n = {calls[key].n}" for calls in cuts.values()))
        for key, title in _CALLS.items()
        if all(key in calls for calls in cuts.values())
    )
    kappa = blocks.paragraph(
        f"Linearly weighted kappa of the five grades: {comparison.weighted_kappa.text(2)}."
    )
    return blocks.table(("", *(f"At {cut} %" for cut in cuts)), rows) + kappa


def _plot(name: str, figures: QuantityAgreement) -> Markup:
    tested, reference = np.transpose(figures.values)
    limits = figures.bland_altman
    lines = (("bias", limits.bias), ("lower limit", limits.lower_limit), ("upper limit", limits.upper_limit))
    levels = [
        (each.value, f"{label} {each.value:z.{_digits(name)}f}")
        for label, each in lines
        if each.value is not None
    ]
    dots = Series((tested + reference) / 2, tested - reference, style="dots")
    plot = chart(
        [dots], x_label="Mean of the two", y_label="Difference", levels=levels if limits.sd else levels[:1]
    )
    return blocks.figure(plot, f"Bland-Altman plot: {_TITLES[name]}")
