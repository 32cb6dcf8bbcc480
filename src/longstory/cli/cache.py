"""`longstory cache`."""

from collections import defaultdict

from tabulate import tabulate

from longstory.cache.receipts import BUSY, CACHE, entries, lock
from longstory.errors import LongstoryError


def show_cache(*, prune: bool) -> None:
    if not any(CACHE.glob("*/*")):
        print(f"There is nothing in {CACHE}.")
        return
    if prune and not (_held := lock()):
        raise LongstoryError(BUSY)
    sizes: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for file, needed in entries():
        own, size = sizes[file.relative_to(CACHE).parts[0]], file.stat().st_size / 1e6
        own[:] = own[0] + size, own[1] + size * (not needed)
        if prune and not needed:
            file.unlink()
    for folder, _, _ in CACHE.walk(top_down=False) if prune else ():
        if folder != CACHE and not any(folder.iterdir()):
            folder.rmdir()
    print(tabulate([[name, *own] for name, own in sizes.items()], ["", "MB", "MB unneeded"], floatfmt=",.1f"))
    total, spare = (sum(own[column] for own in sizes.values()) for column in (0, 1))
    fate = "was deleted" if prune else "can go with --prune"
    print(f"\nOf {total:,.1f} MB in {CACHE}, {spare:,.1f} MB that no study needs {fate}.")
