"""Turning Spark's traces, in which Java's and Python's may nest, into errors of one line."""

import re

from mrtool.engine.storage.files import is_access_denied
from mrtool.errors import MrtoolError, RunError, UsageError

_MAX_CAUSE_CHARACTERS = 300
_ERROR_CLASS_LINE = re.compile(r"\s*\[[A-Z_.]+\] .*")  # such as [CAST_INVALID_INPUT] The value...
_NAMED_EXCEPTION = re.compile(r"(?:^|[ .])(\w*(?:Error|Exception|Failure)\b[: ] ?\S.*)")
_STACK_FRAME_PREFIXES = ("at ", "raise ", "File ")
_JAVA_EXIT_NOTICE = re.compile("Error: (Could not create the Java|A fatal exception)")
_SPARK_WRAPPER = re.compile(r"^SparkException: (.*\): )?")
_MRTOOL_ERROR = re.compile(r"^\s*mrtool\.errors\.(\w+): (.*)", re.MULTILINE)
_MISSING_PYTHON_OR_MODULE = re.compile(r"No module named '[\w.]+'|Cannot run program \"[^\"]*\"")
_UNLOADABLE_LIBRARY = re.compile("Could not find/load shared object|failed to map segment")
_PYTHON_REMEDY = (
    "install mrtool where the executors run, and name that Python with "
    "--spark-conf spark.pyspark.python=PATH"
)


def root_cause(trace: str) -> str:
    r"""Return the most telling line of a trace: Spark's own error class, or the last exception.

    >>> root_cause("Job aborted\n\tat Task.run\nCaused by: java.io.IOException: Disk full.")
    'IOException: Disk full'
    """
    if error_class_line := _ERROR_CLASS_LINE.match(trace):
        cause = error_class_line[0].strip()
    else:
        cause = _SPARK_WRAPPER.sub("", _last_exception(trace))
    return cause[:_MAX_CAUSE_CHARACTERS].rstrip(".")


def _last_exception(trace: str) -> str:
    """Return the last exception that a trace names, or else its last line."""
    # Java's notice that it is exiting comes after the cause, and would hide it.
    lines = [line for line in trace.splitlines() if not _JAVA_EXIT_NOTICE.match(line)]
    lines = [line.strip() for line in lines if line.strip()]
    for line in reversed(lines):
        exception = _NAMED_EXCEPTION.search(line)
        if exception and not line.startswith(_STACK_FRAME_PREFIXES):
            return exception[1]
    return lines[-1] if lines else "it gave no cause"


def translate_spark_error(error: Exception) -> MrtoolError:
    """Return the error to report for one that Spark raised, with a remedy where one is known."""
    trace = str(error)
    if own_errors := _MRTOOL_ERROR.findall(trace):
        class_name, message = own_errors[-1]
        return UsageError(message) if class_name == "UsageError" else RunError(message)
    if missing := _MISSING_PYTHON_OR_MODULE.search(trace):
        return UsageError(f"an executor cannot run the job ({missing[0]}); {_PYTHON_REMEDY}")
    if "PYTHON_VERSION_MISMATCH" in trace:
        return UsageError(f"an executor has another Python than the driver; {_PYTHON_REMEDY}")
    if _UNLOADABLE_LIBRARY.search(trace):
        return UsageError(
            "an executor cannot load mrtool's libraries; if spark.executor.pyspark.memory is set, "
            "raise it or leave it out, and otherwise install mrtool there afresh"
        )
    if is_access_denied(trace):
        return UsageError(
            "the storage refuses an executor; give the executors keys that work, as with "
            "--spark-conf spark.executorEnv.AWS_ACCESS_KEY_ID=KEY"
        )
    return RunError(f"Spark stopped the job: {root_cause(trace)}")
