"""Notes on how and where a run takes place."""

from mrtool.engine.events import ClusterJoined, CompileStarted, Event, JobRestored
from mrtool.output.phrases import format_count


def engine_note(event: Event) -> str | None:
    """Return the note on an event of the engine, if it has one."""
    match event:
        case CompileStarted():
            return "Compiling mrtool for this machine. This takes up to half a minute, and is kept."
        case ClusterJoined():
            return f"Running on Spark at {event.master}, with {format_count(event.cores, 'cores')}"
        case JobRestored():
            tasks = format_count(event.tasks, "finished tasks")
            return f"Reused {tasks} of the job {event.name} from the checkpoint"
    return None
