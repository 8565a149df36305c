"""`refine optimize`, from its settings to a saved program and its held-out result."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from refine import strategies, verifiers
from refine.answering.choice import answers_for, other_model
from refine.console import notice
from refine.durable import replace_text
from refine.models.routes import address_of
from refine.optimizing.candidates import SHIPPED
from refine.optimizing.held_out import FinalTest
from refine.optimizing.journal import opened
from refine.optimizing.result import Result, result
from refine.optimizing.search import Search, plan
from refine.optimizing.settings import Optimization
from refine.optimizing.tracking import track
from refine.runner.bench import Bench, revision_of
from refine.runner.folder import RunFolder
from refine.runner.levels import levels_for
from refine.runner.manifest import describe
from refine.runner.memory import memory_for
from refine.runner.planning import plain_arm
from refine.runner.schedule import Work, carry_out
from refine.suites import load_suite, select


class Optimized(Result):
    folder: Path
    program: Path
    rollouts: int
    """Of all fits together, without the final test."""
    reflections: int
    cost: float | None
    """US dollars, the final test included. None where no price is known."""


def carry_through(asked: Optimization, out: Path | None) -> Optimized:
    spec = strategies.parse(asked.strategy)
    whole = load_suite(asked.suite)
    program = strategies.build(spec, verifiers.domain(whole.domain).wording)
    memory = memory_for(asked.memory, whole)
    suite = select(whole, asked.tasks, asked.limit)
    (level,) = levels_for([asked.level] if asked.level else [], whole, suite)
    fits = plan(asked, suite, asked.seed or 0, refit=True)
    name = f"{asked.optimizer}-{suite.name}"
    folder = out or RunFolder.named(name).path
    test = RunFolder(folder / "test")
    with ExitStack() as writing, ExitStack() as running:
        bench = Bench(suite, asked.verifier, asked.corpus, asked, RunFolder(folder))
        running.callback(bench.close)
        settings = {**asked.settings.stored, "revision": revision_of(asked), "corpus": bench.corpus_digest}
        settings |= {"target": bench.target, "address": address_of(asked.settings)}
        settings |= {"level": level, "memory": memory, "answers": answers_for(program, asked.answers, suite)}
        arm = plain_arm(spec, program).model_copy(update={**settings, "name": "seed", "feedback": asked.feedback})
        search = Search(asked, asked, arm, program, suite, fits)
        bench.purse.check([*search.models, *filter(None, [other_model(arm.answers)])])
        pins = search.pins(describe(name, suite, asked.verifier, bench.verifier, []))
        journal = writing.enter_context(opened(folder, pins, partial(search.check_replays, bench)))
        search.announce()
        limit = f" All of it stops at ${asked.max_cost:g}." if asked.max_cost else ""
        notice(f"The final test makes at most {2 * len(search.held_out)} attempts more.{limit}")
        found = search.run(bench, journal, folder, out=folder)
        suite, arms, batches = FinalTest(search, bench, test).laid_out(found)
        manifest = describe(f"{name}-test", suite, asked.verifier, bench.verifier, arms)
        carry_out(Work(manifest, suite.tasks, batches, stop=running.close, out=folder), test)
        shipped = found[SHIPPED]
        compared = result(test, arms[0].name, arms[1].name, program, shipped.program)
        compared = compared.model_copy(update={"folds": asked.folds})
        search.save(folder, fits[-1], shipped.program, compared.estimate())
        optimized = Optimized(
            **dict(compared),
            folder=folder,
            program=folder / f"{SHIPPED}.json",
            rollouts=sum(fitted.rollouts for fitted in found.values()),
            reflections=sum(fitted.reflections for fitted in found.values()),
            cost=bench.purse.spent.cost or None,
        )
        replace_text(folder / "result.json", f"{optimized.model_dump_json(indent=2)}\n")
        track(
            name,
            folder,
            pins.settings,
            {fit: each.candidates for fit, each in found.items()},
            optimized.program,
            compared,
        )
        return optimized
