"""`longstory cache`."""

from contextlib import nullcontext

import pandas as pd

from longstory.files import remove
from longstory.plan import cache
from longstory.plan.graph import CACHE


def show_cache(*, prune: bool) -> None:
    if not any(CACHE.glob("*/*")):
        print(f"There is nothing in {CACHE}.")
        return
    with cache.lock() if prune else nullcontext():
        entries = pd.DataFrame(cache.entries(), columns=["path", "size", "needed"])
        for path in entries["path"][~entries["needed"]] if prune else ():
            remove(path)
    sizes = pd.DataFrame(
        {"MB": entries["size"] / 1e6, "MB unneeded": entries["size"].where(~entries["needed"], 0) / 1e6}
    )
    print(
        sizes.groupby([path.parent.name for path in entries["path"]])
        .sum()
        .to_markdown(tablefmt="simple", floatfmt=",.1f")
    )
    total, spare = sizes.sum()
    fate = "was deleted" if prune else "can go with --prune"
    print(f"\nOf {total:,.1f} MB in {CACHE}, {spare:,.1f} MB that no study needs {fate}.")
