"""What a model makes of a text, kept under the text's digest so that it is made once."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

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
        return {path: pq.read_table(path, columns=["key"])["key"] for path in sorted(self.folder.glob("*.parquet"))}

    def fill(
        self,
        texts: Iterable[str],
        make: Callable[[list[str]], Mapping[str, Any]],
        *,
        shard: int = 0,
        shards: int = 1,
        at_once: int,
        what: str,
    ) -> dict[str, int]:
        """Make and keep this shard's missing texts. Returns how many were wanted, distinct and new.

        Texts go by length, then digest. After an interruption the batches are thus the ones that were to come.
        """
        held = {key for keys in self._keys().values() for key in keys.to_pylist()}
        wanted, distinct, missing = 0, set(), {}
        for text in texts:
            if int.from_bytes(key := digest(text)) % shards == shard:
                wanted += 1
                distinct.add(key)
                if key not in held:
                    missing[key] = text
        order = sorted(missing, key=lambda key: (-len(missing[key]), key))
        progress = Progress(what, len(order), work=sum(map(len, missing.values())))
        for start in range(0, len(order), at_once):
            keys = order[start : start + at_once]
            table = pa.table({"key": keys, **make([missing[key] for key in keys])})
            with replacing(self.folder / f"{hashlib.sha256(b''.join(keys)).hexdigest()[:20]}.parquet") as draft:
                pq.write_table(table, draft, use_dictionary=False, compression="none")
            progress.advance(len(keys), work=sum(len(missing[key]) for key in keys))
        return {"wanted": wanted, "distinct": len(distinct), "new": len(order)}

    def get(self, texts: Sequence[str]) -> pa.Table:
        """A row for each text, in order."""
        wanted = pa.array([digest(text) for text in texts])
        parts, lookup = [], set(wanted.to_pylist())
        for path, keys in self._keys().items():
            if rows := [row for row, key in enumerate(keys.to_pylist()) if key in lookup]:
                parts.append(pq.read_table(path).take(rows))
        found = pa.concat_tables(parts) if parts else pa.table({"key": pa.array([], pa.binary())})
        positions = pc.index_in(wanted, value_set=found["key"].combine_chunks())
        if positions.null_count:
            raise LongstoryError(f"{self.folder} has lost some of its files. Delete that folder and run again.")
        return found.take(positions)
