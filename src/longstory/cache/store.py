"""What a model makes of a text, kept under the text's digest so that it is made once."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any, Never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from longstory.cache.receipts import BY_TEXT
from longstory.errors import LongstoryError
from longstory.files import replacing
from longstory.parquet import read_facts, write_table
from longstory.progress import Progress, log


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


@dataclass(frozen=True)
class TextStore:
    """A folder of Parquet files. Each is written once and whole, so jobs can share the folder and be killed."""

    folder: Path
    make: Callable[[list[str]], Mapping[str, Any]]
    """Gives columns, with a row for each text."""
    at_once: int = 1024

    @classmethod
    def listed_in(cls, indexes: Sequence[Path]) -> TextStore:
        """The store that `index` filled, for reading."""

        def lost(texts: list[str]) -> Never:
            raise LongstoryError("The cache lost some of its files while the study ran. Run it again.")

        return cls(BY_TEXT / read_facts(indexes[0])["store"], lost)

    def fill(self, versions: Callable[[], Iterable[Sequence[str]]], shard: str = "1of1") -> tuple[pa.Array, int]:
        """Makes what the store lacks of a shard's texts. Returns their keys, repeats and all, and how many were new.

        `versions` gives the lists of texts that `get` will be asked for. One at a time is in memory, and its new
        texts share files. They go by length, then digest: after an interruption the same batches follow.
        """
        held = {key for keys in self._keys().values() for key in keys.to_pylist()}
        (own, shards), work, wanted, orders = map(int, shard.split("of")), 0, [], []
        for texts in versions():
            keys = [(key, row) for row, key in enumerate(map(digest, texts)) if int.from_bytes(key) % shards == own - 1]
            missing = {key: row for key, row in keys if key not in held}
            held.update(missing)
            work += sum(len(texts[row]) for row in missing.values())
            wanted.append(pa.array([key for key, _ in keys], pa.binary()))
            orders.append([missing[key] for key in sorted(missing, key=lambda key: (-len(texts[missing[key]]), key))])
        del held
        progress = Progress("texts", new := sum(map(len, orders)), work=work)
        for texts, order in zip(versions() if new else [], orders, strict=False):
            for rows in batched(order, self.at_once, strict=False):
                self._keep(batch := [texts[row] for row in rows])
                progress.advance(len(batch), work=sum(map(len, batch)))
        return pa.concat_arrays(wanted), new

    def index(self, versions: Callable[[], Iterable[Sequence[str]]], shard: str, path: Path) -> list[Path]:
        """Fills the store, and lists in `path` what it holds of these texts. Returns the files that hold them."""
        wanted, new = self.fill(versions, shard)
        keys = wanted.unique()
        log.info(f"{new:,} of {len(wanted):,} texts were new")
        write_table(
            pa.table({"key": keys, "store": pa.repeat(self.folder.name, len(keys))}),
            path,
            store=self.folder.name,
            wanted=len(wanted),
            new=new,
        )
        files = self._keys()
        used = pc.is_in(_joined(files), keys).to_numpy()
        return [
            list(files)[place] for place in np.unique(np.repeat(range(len(files)), [*map(len, files.values())])[used])
        ]

    def get(self, texts: Sequence[str]) -> pa.Table:
        """A row for each text, in order. Only the files that hold any are read whole."""
        files = self._keys()
        places = pc.index_in(pa.array(map(digest, texts), pa.binary()), value_set=_joined(files))
        if places.null_count:
            self.fill(lambda: [texts])
            return self.get(texts)
        rows, order = np.unique(places.to_numpy(), return_inverse=True)
        starts = np.cumsum([0, *map(len, files.values())])
        parts = zip(files, starts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=False)
        found = [_read(path, rows=own - start) for path, start, own in parts if len(own)]
        return (
            self.get(texts)
            if any(part is None for part in found)
            else pa.concat_tables(found).combine_chunks().take(order)
        )

    def _keys(self) -> dict[Path, pa.ChunkedArray]:
        tables = {path: _read(path, ["key"]) for path in sorted(self.folder.glob("*.parquet"))}
        return {path: table["key"] for path, table in tables.items() if table is not None}

    def _keep(self, texts: list[str]) -> None:
        table = pa.table({"key": (keys := list(map(digest, texts))), **self.make(texts)})
        with replacing(self.folder / f"{hashlib.sha256(b''.join(keys)).hexdigest()[:20]}.parquet") as draft:
            pq.write_table(table, draft, use_dictionary=False, compression="none", write_page_checksum=True)


def _joined(files: dict[Path, pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for keys in files.values() for chunk in keys.chunks], pa.binary())


def _read(path: Path, columns: list[str] | None = None, rows: Any = None) -> pa.Table | None:
    """A damaged file is removed, so that its texts are made again."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns) if rows is None else file.read(columns).take(rows)
    except (pa.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None) not in (None, 2):  # the system's trouble, and not the file's
            raise
        path.unlink(missing_ok=True)
        return None
