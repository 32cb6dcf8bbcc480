# What the user sees: a line for each job, then the ranking or the cause of a failure.

import atexit
import re

from longstory.report.folder import mark_finished, show_ranking

CHATTER = re.compile(
    r"Select jobs|Execute \d+ jobs|Finished jobid|Assuming unrestricted|Using shell|Rules claiming"
    r"|Provided resources|Conda environments: ignored"
)
# Snakemake's own account of a failure of ours: a traceback into its launcher, and the job's files.
FAILURE = re.compile(
    r"RuleException.*workflow.rules|Exiting because|(WorkflowError:\n)?At least one job|Job failed, going on|Removing output",
    re.DOTALL,
)


def causes():
    return list(dict.fromkeys(path.read_text("utf-8") for path in sorted(LOGS.rglob("*.error"))))


def worth_showing(record):
    text = str(record.msg)
    if text.startswith("Nothing to be done") and Path(rules.finish.output.stamp).exists():
        mark_finished(RESULTS, whole=True)
        show_ranking(RESULTS)
    ours = getattr(record, "event", None) == "job_error" and any(str(LOGS) in log for log in record.log or ())
    return not CHATTER.match(text) and not ((ours or FAILURE.match(text)) and causes())


def show_causes():
    for cause in causes():
        print(f"\nError: {cause}", file=sys.stderr, flush=True)


if LOCK:
    for cause in LOGS.rglob("*.error"):
        cause.unlink()
    atexit.register(show_causes)
    if "--verbose" not in sys.argv:
        logger.addFilter(worth_showing)
