"""A study's folder from run to run: earlier results are neither lost to a failed run nor taken for its own."""

from pathlib import Path

from longstory.cache.receipts import STARTED
from longstory.files import remove, replacing

UNFINISHED, EARLIER = "UNFINISHED.txt", "earlier-run"
CONCLUSIONS = ("scores.csv", "comparisons.csv", "ranking.txt", "report.html")
RESULTS = ("study.json", "predictions.parquet", "costs.csv", "data", "tables", "figures", *CONCLUSIONS)


def mark_unfinished(folder: Path) -> None:
    (folder / STARTED).parent.mkdir(parents=True, exist_ok=True)
    (folder / UNFINISHED).write_text(
        "The last run of this study has not finished. Results here may be an earlier run's.\n"
    )


def keep_earlier(folder: Path) -> None:
    if all((folder / name).exists() for name in RESULTS) and not (folder / EARLIER).exists():
        with replacing(folder / EARLIER) as draft:
            draft.mkdir()
            for name in RESULTS:
                (folder / name).copy(draft / name)


def mark_finished(folder: Path, *, whole: bool) -> None:
    """The earlier results go once a run has ended with no failure."""
    for name in (UNFINISHED, *([STARTED, EARLIER] if whole else [])):
        remove(folder / name)


def show_ranking(folder: Path) -> None:
    earlier = f"\nAn earlier run's are in {folder / EARLIER}." * (folder / EARLIER).exists()
    ranking = (folder / "ranking.txt").read_text("utf-8")
    print(f"\n{ranking}\nThe results are in {folder}: start with {folder / 'report.html'}{earlier}\n", flush=True)
