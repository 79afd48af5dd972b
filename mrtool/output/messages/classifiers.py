"""What the commands of classifiers say."""

from mrtool.classifier.events import ModelTrained, RowsPredicted, RowsUnlabelled, ValuesUnknown
from mrtool.engine.events import Event
from mrtool.output.phrases import many


def classifier_notes(event: Event) -> list[str]:
    match event:
        case RowsUnlabelled():
            return [f"Left out {many(event.rows, 'rows')} with no {event.label}"]
        case ValuesUnknown():
            more = event.values - len(event.examples)
            listed = ", ".join(event.examples) + f" and {more:,} more" * bool(more)
            return [f"No rule knows these new values of {event.column}: {listed}"]
        case ModelTrained():
            classes = f"{event.classes:,} class{'es' * (event.classes > 1)}"
            learnt = f"{many(event.rules, 'rules')} for {event.label} ({classes})"
            return [
                *event.notes,
                f"Learnt {learnt} from {many(event.rows, 'rows')}, with {event.learner}",
            ]
        case RowsPredicted():
            default = f", {event.by_default:,} of them by the default rule" * bool(event.by_default)
            return [f"Predicted {many(event.rows, 'rows')}{default}"]
    return []
