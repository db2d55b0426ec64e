"""Train the shipped angiography model anew, or estimate its vessel Dice at a centre it never saw."""

import argparse
from pathlib import Path

import torch

from benchmarks.angio_model import stages
from benchmarks.angio_model.data import copies, real_samples, simulated_samples
from benchmarks.angio_model.teachers import DESIGNS, STUDENT
from benchmarks.angio_model.unseen import STEPS, VESSEL_SETS, dice_at
from coronaria.models.model import open_folder
from coronaria.training.bank import Bank
from coronaria.training.export import export_network
from coronaria.training.job import Budget, Job
from coronaria.training.segmenter import train_segmenter
from coronaria.training.self_training import LiveModel
from coronaria.training.start import pretrained, reopen

TEACHER_STEPS, STUDENT_STEPS = 6000, 9000


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.angio_model", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("others", type=Path, help="a folder of pictures that are no angiograms")
    parser.add_argument("out", type=Path, help="for the weights and the graph; a stopped run goes on from it")
    parser.add_argument("--without", choices=VESSEL_SETS, help="make a short run that leaves this set out")
    parser.add_argument("--steps", type=int, help="of every stage, for a trial")
    given = parser.parse_args()
    real = real_samples(given.data)
    training = [each for each in real if each.split == "train"] + simulated_samples(real, given.others)
    if given.without:
        network, budgets = pretrained(STUDENT), [Budget(steps=given.steps or STEPS)] * 2
        stages.train_without(given.without, network, Bank(training, STUDENT), budgets, given.out)
        model = LiveModel.of(Job(sets=(), out=given.out), STUDENT, network)
        print(dice_at(given.without, model, real))
    else:
        train(Bank(training + copies(training), STUDENT), given.out, given.steps)


def train(bank: Bank, out: Path, steps: int | None) -> None:
    shipped = open_folder("angio")
    earlier, student = reopen(shipped, shipped.card.networks[0]), reopen(shipped, STUDENT)
    teachers = {name: pretrained(design.spec) for name, design in DESIGNS.items()}
    for name, network in teachers.items():
        stages.train_teacher(name, network, bank, earlier, Budget(steps=steps or TEACHER_STEPS), out)
    stages.draw_into_copies(bank, earlier)
    stages.teach(bank, stages.committee(teachers, earlier))
    budget, checkpoint = Budget(steps=steps or STUDENT_STEPS), out / "student.pt"
    train_segmenter(student, bank, stages.STUDENT_PLAN, budget=budget, checkpoint=checkpoint, seed=1)
    pictures = [bank.batch(index[None]).images for index in torch.linspace(0, len(bank) - 1, 100).long()]
    pictures += [1 - each for each in pictures[::12]]
    export_network(student, STUDENT, out, [{"image": each} for each in pictures])


if __name__ == "__main__":
    main()
