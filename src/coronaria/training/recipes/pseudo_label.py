"""Recipe `pseudo-label`: a teacher fills in every missing label, and a student learns from all of it."""

import copy
from collections.abc import Sequence
from dataclasses import replace

from coronaria.datasets.samples import Sample
from coronaria.training.bank import Bank
from coronaria.training.job import Job
from coronaria.training.recipes.angio import NETWORK, plan_for, with_rehearsal
from coronaria.training.self_training import LiveModel, keep_the_better, pseudo_label, pupils
from coronaria.training.stages import EXPORT_S, export_start, fill_bank, finish, train_stage
from coronaria.training.start import Start, begin


def train(job: Job) -> None:
    teacher = begin(job, NETWORK)
    labelled = job.samples("train")
    others = pupils(job, [target.name for target in teacher.spec.targets])
    if labelled:
        bank = train_role(job, "teacher", teacher, labelled, 0.4 if others else 0.85)
    kept, notes = teacher, ["No student: every image has every label; add another task or --unlabelled."]
    if others:
        job, student, bank = train_student(job, teacher, others)
        roles = {"teacher": teacher, "student": student}
        models = {name: LiveModel.of(job, each.spec, each.network) for name, each in roles.items()}
        best, verdict = keep_the_better(job, models, job.budget.share(0.5, reserve_s=EXPORT_S))
        kept, notes = roles[best], [verdict]
    export_start(job, kept, bank)
    finish(job, modality="angio", recipe="pseudo-label", networks=[kept.spec], notes=notes)


def train_student(job: Job, teacher: Start, others: Sequence[Sample]) -> tuple[Job, Start, Bank]:
    """Go on from the teacher, under augmentation, towards what it saw in the plain pictures.

    The student gets the probabilities behind the saved pseudo-labels, so that a doubt stays a doubt.
    """
    live = LiveModel.of(job, teacher.spec, teacher.network)
    taught = pseudo_label(job, live, others, job.budget.share(0.15, reserve_s=EXPORT_S))
    # A frame in which the teacher found nothing is more likely a miss than a true negative.
    fruitful = {sample.where for sample in taught.samples}
    samples = [*job.samples("train"), *(each for each in job.unlabelled if each.where in fruitful)]
    known = tuple(target.name for target in teacher.spec.targets)
    student = Start(teacher.spec, copy.deepcopy(teacher.network), known)
    return replace(job, sets=(*job.sets, taught)), student, train_role(job, "student", student, samples, 0.75)


def train_role(job: Job, role: str, start: Start, samples: Sequence[Sample], share: float) -> Bank:
    budget = job.budget.share(share, reserve_s=EXPORT_S)
    bank = fill_bank(replace(job, budget=budget), start, with_rehearsal(start, samples))
    train_stage(job, start, plan_for(start.spec), bank, budget, role)
    return bank
