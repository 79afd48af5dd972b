"""What is said of a run, and of its mining."""

import math

import numpy as np

from mrtool.engine.events import ClusterJoined, CompileStarted, Event, JobRestored
from mrtool.mining.auto_support import SupportChosen, ThresholdsAdvised
from mrtool.mining.estimate import SampleDrawn
from mrtool.mining.levels import LevelFinished
from mrtool.mining.miner import MiningFinished, SignificanceSet
from mrtool.mining.query.constraints import NothingMatched
from mrtool.mining.query.input import BasketsHeldOut
from mrtool.mining.query.narrowing import THINGS
from mrtool.mining.query.taxonomy import TaxonomyRead
from mrtool.mining.recommend import SuggestionsMade
from mrtool.output.phrases import many


def mining_note(event: Event) -> str | None:
    match event:
        case CompileStarted():
            return "Compiling kernels for this machine. This happens once, in about half a minute."
        case ClusterJoined():
            return f"Running on Spark at {event.master}, with {many(event.cores, 'cores')}"
        case JobRestored():
            return f"Took {many(event.tasks, 'tasks')} of the job {event.name} from the checkpoint"
        case LevelFinished():
            return (
                f"Level {event.level}: {many(event.lines, 'lines')}, "
                f"{many(event.candidates, 'candidates')}, {event.items:,} frequent, "
                f"{event.seconds:.2f} s"
            )
        case TaxonomyRead():
            return (
                f"Read {event.source} (taxonomy): {event.placed:,} of {many(event.items, 'items')} "
                f"have a parent, under {many(event.groups, 'groups')}"
                + (f"; the others include {', '.join(event.unplaced)}" if event.unplaced else "")
            )
        case NothingMatched():
            return f"{event.option} {event.pattern} matches no item, so it leaves nothing out"
        case BasketsHeldOut():
            return (
                f"Mining {many(event.mined, 'baskets')}, with {event.held_out:,} held out at random"
            )
        case SampleDrawn() if event.size < event.baskets:
            return f"Estimating from {event.size:,} of the {event.baskets:,} baskets"
        case SupportChosen():
            return _choice(event)
        case SignificanceSet():
            return (
                f"Significant at {100 * event.level:g}% over {many(event.tests, 'tests')} "
                f"means p <= {event.level / max(1, event.tests):.2g}"
            )
        case MiningFinished():
            return _outcome(event)
        case SuggestionsMade():
            return (
                f"Made {many(event.suggestions, 'suggestions')} for {event.served:,} of "
                f"{many(event.baskets, 'baskets')}, from {many(event.rules, 'rules')} covering "
                f"{event.known_items:,} of their {many(event.items, 'items')}"
                + "; check the names, or try --ignore-case or --delimiter"
                * (event.rules > 0 and not event.known_items)
            )
        case ThresholdsAdvised():
            return _advice(event)
    return None


def _threshold(count: int, baskets: int) -> str:
    percent = np.format_float_positional(100 * count / baskets, 3, fractional=False, trim="-")
    return f"--min-count {count} (support {percent}%)"


def _choice(choice: SupportChosen) -> str:
    wanted = f"{choice.wanted:,} {THINGS.get(choice.target, choice.target)}"
    reasons = {
        None: f"the highest that gives {wanted}",
        "floor": f"the lowest that is tried; even it gives under {wanted}",
        "work": "as lower ones have too many itemsets to look through",
    }
    return f"Chose {_threshold(choice.min_count, choice.baskets)}, {reasons[choice.stopped_by]}"


def _advice(advice: ThresholdsAdvised) -> str:
    ways = [_threshold(advice.min_count, advice.baskets)] if advice.min_count else []
    if advice.confidence is not None:
        ways.append(f"--confidence {math.floor(1000 * advice.confidence - 1e-9) / 10:g}%")
    if ways:
        return f"There would be some with {', or with '.join(ways)}"
    return "Quick trials of one lower threshold gave none; lower both, or loosen the other options"


def _outcome(run: MiningFinished) -> str:
    thresholds = f"count >= {run.min_count:,}"
    if run.confidence is not None:
        thresholds += f", confidence >= {100 * run.confidence:g}%"
    things = THINGS.get(run.target, run.target)
    found = f"Found {many(run.found, things) if run.found else f'no {things}'} ({thresholds})"
    return found if run.reported == run.found else f"{found}; these are the best {run.reported:,}"
