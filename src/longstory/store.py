"""What a model makes of a text, kept under the text's digest so that it is made once."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from longstory.errors import LongstoryError
from longstory.files import replacing
from longstory.progress import Progress


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class TextStore:
    """A folder of Parquet files. Each is written once and whole, so jobs can share the folder and be killed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _keys(self) -> dict[Path, pa.ChunkedArray]:
        return {path: pq.ParquetFile(path).read(["key"])["key"] for path in sorted(self.folder.glob("*.parquet"))}

    def fill(
        self,
        versions: Callable[[], Iterable[Sequence[str]]],
        make: Callable[[list[str]], Mapping[str, Any]],
        *,
        shard: int = 0,
        shards: int = 1,
        at_once: int,
        what: str,
    ) -> dict[str, int]:
        """Make and keep this shard's missing texts. Returns how many were wanted, distinct and new.

        `versions` gives the lists of texts that `get` will be asked for. One at a time is in memory, and its new
        texts share files. They go by length, then digest: after an interruption the same batches follow.
        """
        held = {key for keys in self._keys().values() for key in keys.to_pylist()}
        wanted, work, distinct, orders = 0, 0, set(), []
        for texts in versions():
            missing = []
            for row, text in enumerate(texts):
                if int.from_bytes(key := digest(text)) % shards == shard:
                    wanted += 1
                    if key not in held and key not in distinct:
                        missing.append((-len(text), key, row))
                        work += len(text)
                    distinct.add(key)
            orders.append(np.array([row for *_, row in sorted(missing)], np.intp))
        counts = {"wanted": wanted, "distinct": len(distinct), "new": sum(map(len, orders))}
        del held, distinct
        progress = Progress(what, counts["new"], work=work)
        for texts, order in zip(versions(), orders, strict=True):
            for start in range(0, len(order), at_once):
                batch = [texts[row] for row in order[start : start + at_once].tolist()]
                self._keep(batch, make(batch))
                progress.advance(len(batch), work=sum(map(len, batch)))
        return counts

    def _keep(self, texts: list[str], made: Mapping[str, Any]) -> None:
        keys = list(map(digest, texts))
        with replacing(self.folder / f"{hashlib.sha256(b''.join(keys)).hexdigest()[:20]}.parquet") as draft:
            pq.write_table(pa.table({"key": keys, **made}), draft, use_dictionary=False, compression="none")

    def get(self, texts: Sequence[str]) -> pa.Table:
        """A row for each text, in order. Only the files that hold any are read whole."""
        files = self._keys()
        held = pa.chunked_array([chunk for keys in files.values() for chunk in keys.chunks], pa.binary())
        places = pc.index_in(pa.array(map(digest, texts), pa.binary()), value_set=held)
        if places.null_count:
            raise LongstoryError(f"{self.folder} has lost some of its files. Delete that folder and run again.")
        rows, order = np.unique(places.to_numpy(), return_inverse=True)
        starts = np.cumsum([0, *map(len, files.values())])
        parts = zip(files, starts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=False)
        found = (pq.ParquetFile(path).read().take(own - start) for path, start, own in parts if len(own))
        return pa.concat_tables(found).combine_chunks().take(order)
