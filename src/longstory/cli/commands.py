"""The `longstory` command. Its imports are lazy, so that help is instant."""

import logging
import os
import shlex
import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from longstory.errors import LongstoryError
from longstory.progress import log
lazy from longstory.cli.cache import show_cache
lazy from longstory.cli.compare import propose
lazy from longstory.cli.evaluate import judge
lazy from longstory.cli.inspect import describe, read_labelled
lazy from longstory.cli.lines import write_predictions, write_shortened
lazy from longstory.cli.search import search
lazy from longstory.cli.task import survey
lazy from longstory.cli.workflow import find_study, run_study
lazy from longstory.export.refit import export as refit
lazy from longstory.report.draw import draw_all
lazy from longstory.report.results import Results

app = App(
    name="longstory",
    help="Find which way of shortening long documents keeps the most accuracy.",
    default_parameter=Parameter(negative=()),
)

Text = Annotated[
    list[str] | None, Parameter(help="The column of texts, where it is not obvious. Repeat it to read several as one.")
]
Encoding = Annotated[str | None, Parameter(help="Of text files, such as cp1250. By default it is detected.")]
Ignore = Annotated[
    tuple[Literal["id", "group", "summary", "extract", "fold", "split"], ...],
    Parameter(help="Leave this optional column unused.", show_default=False),
]
Label = Annotated[
    list[str] | None, Parameter(help="The column of labels, where it is not obvious. Repeat it for columns of 0 and 1.")
]
Several = Annotated[
    str | None, Parameter(help="true or false: whether a document may have several. Or what joins them.")
]
Budget = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]


@app.command(sort_key=1)
def compare(
    data: Path,
    /,
    *,
    test: Path | None = None,
    minutes: Annotated[float | None, Parameter(validator=validators.Number(gte=1))] = None,
    text: Text = None,
    label: Label = None,
    model: str | None = None,
    budget: Budget = None,
    name: str | None = None,
    encoding: Encoding = None,
    ignore: Ignore = (),
    several_labels: Several = None,
) -> int:
    """Compare ways of shortening on your own documents, and recommend one.

    Args:
        data: A table of texts and labels, or a folder with a folder for each class.
        test: Documents that take no part in the choice, and then score it. By default, those of the data's own split.
        minutes: Search for the best model that this machine can find in so long.
        model: A hub name or a folder. By default, one that suits the documents' language.
        budget: Tokens to keep. By default, chosen from the documents' lengths.
        name: For results/NAME and NAME.yaml. By default, from the file's name.
    """
    started = time.monotonic()
    task = survey(
        *read_labelled(data, text, label, encoding, ignore, several_labels),
        data,
        test,
        model=model,
        budget=budget,
        name=name,
    )
    return search(task, started, minutes) if minutes else run_study(propose(task), [])


@app.command(sort_key=2)
def run(*arguments: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> int:
    """Run a study into ./results.

    Args:
        arguments: A study file (or none, for the default study), then any Snakemake options, such as --dry-run.
    """
    return run_study(*find_study(arguments))


@app.command(sort_key=3)
def export(
    results: Path,
    out: Path,
    /,
    *,
    strategy: str | None = None,
    classifier: str | None = None,
    dataset: str | None = None,
    budget: Budget = None,
    with_test: bool = False,
) -> None:
    """Refit what a study recommends on all its training data, into one folder.

    Args:
        results: The study's folder, such as results/NAME.
        out: A new folder for the model.
        strategy: Take the best run with this strategy.
        classifier: Take the best run with this classifier.
        dataset: Which dataset, if the study has several.
        budget: Take the best run at this budget.
        with_test: Train on your own test set too, after which it can no longer judge the model.
    """
    refit(results, out, with_test=with_test, dataset=dataset, classifier=classifier, strategy=strategy, budget=budget)
    log.info(f"Wrote {out}. Use it with: longstory predict {shlex.quote(str(out))} DATA")


@app.command(sort_key=4)
def predict(model: Path, data: Path, /, *, text: Text = None, encoding: Encoding = None, explain: bool = False) -> None:
    """Label documents with an exported model, as JSON Lines.

    Args:
        model: A folder that export wrote.
        data: A table of texts.
        explain: Add the passages that decided each answer, as spans of characters.
    """
    write_predictions(model, data, text, encoding, explain=explain)


@app.command(sort_key=3.5)
def evaluate(
    model: Path, data: Path, /, *, text: Text = None, label: Label = None, encoding: Encoding = None, json: bool = False
) -> None:
    """Score an exported model on labelled documents, and show where it goes wrong.

    Args:
        model: A folder that export wrote.
        data: A table of texts and labels, or a folder with a folder for each class.
        json: Write JSON.
    """
    print(judge(model, data, text, label, encoding, as_json=json))


@app.command(sort_key=5)
def inspect(
    data: Path,
    /,
    *,
    text: Text = None,
    label: Label = None,
    encoding: Encoding = None,
    ignore: Ignore = (),
    several_labels: Several = None,
    json: bool = False,
) -> None:
    """Show what a file holds: counts, classes, lengths and duplicates.

    Args:
        data: A table of texts and labels, or a folder with a folder for each class.
        json: Write JSON.
    """
    print(describe(*read_labelled(data, text, label, encoding, ignore, several_labels), as_json=json))


@app.command(sort_key=6)
def shorten(
    data: Path,
    /,
    *,
    strategy: str,
    budget: Budget,
    unit: Literal["words", "tokens"] | None = None,
    model: str | None = None,
    text: Text = None,
    label: Label = None,
    fit_on: Path | None = None,
    encoding: Encoding = None,
    ignore: Ignore = (),
) -> None:
    """Shorten documents with one strategy, as JSON Lines.

    Args:
        data: A table of texts.
        strategy: A built-in name, such as head_tail or evidence, or the import path of your own.
        budget: The most to keep.
        unit: What the budget counts. By default tokens if a model is given, or else words.
        model: The model whose tokens count; for abstractive, also the summarizer.
        fit_on: Labelled documents to learn from. Without them, DATA is shortened out of fold.
    """
    write_shortened(data, strategy, budget, unit, model, text, label, fit_on, encoding, ignore)


@app.command(sort_key=7)
def figures(results: Path, /) -> None:
    """Redraw a study's tables, figures and report from its results folder alone.

    Args:
        results: The folder, such as results/NAME.
    """
    draw_all(Results(results))
    log.info(f"Redrew the tables, the figures and {results / 'report.html'}")


@app.command(sort_key=8)
def cache(*, prune: bool = False) -> None:
    """Show the size of ./results/cache.

    Args:
        prune: Delete what no study in ./results needs.
    """
    show_cache(prune=prune)


def main() -> None:
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        app()
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
    except (LongstoryError, OSError) as error:
        sys.exit(f"Error: {error}")
