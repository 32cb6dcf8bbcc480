"""The steps that fill the stores of vectors and summaries."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from longstory.plan.graph import CACHE, Graph, Step, name


@dataclass
class Store:
    """One model's work on texts, which all of a study's users of that model share.

    One job for each shard does all the texts, so the model loads once and the order of jobs cannot matter.
    """

    rule: str
    model: str
    title: str
    given: dict[str, Any]
    uses: dict[str, dict[str, Step]] = field(default_factory=dict)
    readers: list[Step] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return CACHE / self.rule / name(Path(self.model).name, self.given, f"longstory.steps.{self.rule}")

    def use(self, **texts: Step) -> None:
        self.uses[" ".join(step.key for step in texts.values())] = texts

    def plan(self, graph: Graph, shards: int) -> None:
        given = self.given | {"uses": [self.uses[key] for key in sorted(self.uses)], "shards": shards}
        for shard in range(shards):
            title = self.title + (f", shard {shard + 1} of {shards}" if shards > 1 else "")
            step = graph.add(self.rule, f"shard{shard + 1}", title, given | {"shard": shard}, store=self.folder.name)
            for reader in self.readers:
                reader.after.append(step)
