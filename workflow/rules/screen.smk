# What the user sees: a line for each job, then the ranking or the cause of a failure.

import re
import sys

CHATTER = re.compile(
    r"Select jobs|Execute \d+ jobs|Finished jobid|Assuming unrestricted|Using shell|Rules claiming"
    r"|Provided resources|Conda environments: ignored"
)
# Snakemake's own account of a failed job: a traceback into its launcher, and the job's files.
FAILURE = re.compile(r"RuleException|Exiting because|At least one job|WorkflowError:\nAt least|Job failed, going on")


def causes():
    return list(dict.fromkeys(path.read_text("utf-8") for path in sorted(LOGS.rglob("*.error"))))


def worth_showing(record):
    text = str(record.msg)
    if text.startswith("Nothing to be done"):
        show_ranking()
        return True
    failure = getattr(record, "event", None) == "job_error" or FAILURE.match(text)
    return not CHATTER.match(text) and not (failure and causes())


def show_ranking():
    if all(stamp(name).exists() for name in ("aggregate", "bootstrap", "draw")) and not workflow.remote_exec:
        ranking = (RESULTS / "ranking.txt").read_text("utf-8")
        print(f"\n{ranking}\nThe results are in {RESULTS}: start with {RESULTS / 'report.html'}", flush=True)


def show_causes():
    for cause in causes():
        print(f"\nError: {cause}", file=sys.stderr, flush=True)


if not workflow.output_settings.verbose:
    logger.addFilter(worth_showing)
