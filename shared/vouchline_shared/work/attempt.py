"""What a step's handler is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vouchline_contracts.events import AttemptAssigned
from vouchline_contracts.model import Model
from vouchline_contracts.runs import Gate, References
from vouchline_contracts.tools import READ_ARTIFACTS, WRITE_ARTIFACTS, Digests, Documents, Tool
from vouchline_shared.artifacts import Artifacts, Document, expect, kind_of
from vouchline_shared.keys import Key
from vouchline_shared.work.executor import Executor


@dataclass(frozen=True)
class Done:
    outputs: References = field(default_factory=dict)
    # Given by steps that verify others, and only by them.
    gate: Gate | None = None
    # For the workflow's `back_to`.
    outcome: str | None = None
    # For the audit: the codes of the findings that are left to a person.
    doubts: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Inputs:
    documents: Sequence[Model]

    def __getitem__(self, model: type[Document]) -> Document:
        return next(each for each in self.documents if isinstance(each, model))


class Attempt:
    def __init__(
        self, run_id: str, assigned: AttemptAssigned, role: str, artifacts: Artifacts
    ) -> None:
        self.run_id = run_id
        self.number = assigned.attempt
        self.inputs = assigned.inputs
        # People's standing decisions in this run: whether each review was approved.
        self.reviews = assigned.reviews
        # What a person found out about the last attempt's side effect, if that was unknown.
        self.effect = assigned.effect
        # A long step's handler may set this. Callers see it within seconds.
        self.stage: str | None = None
        may_act = assigned.definition.idempotent or assigned.effect != "present"
        self.tools = Executor(role, assigned.reviews, may_act=may_act)
        # Outputs are encrypted under the key of the first encrypted artifact read, so they are
        # erased with what they were made from.
        self.key: Key | None = None
        self._artifacts = artifacts

    @property
    def last_review(self) -> str | None:
        """The id of the latest of `reviews`, for a tool that needs one."""
        return next(reversed(self.reviews), None)

    async def read(self, model: type[Document], name: str | None = None) -> Document:
        """The input of that name, or else of that kind."""
        (document,) = await self.read_many(model, [self.inputs[name or kind_of(model)]])
        return document

    async def read_together(self, *models: type[Model]) -> Inputs:
        """The inputs of these kinds, in one trip to the database."""
        wanted = Digests(digests=tuple(self.inputs[kind_of(model)] for model in models))
        return Inputs((await self.tools.call(READ_ARTIFACTS, self._open, wanted)).documents)

    async def read_many(self, model: type[Document], digests: Sequence[str]) -> list[Document]:
        found = await self.tools.call(READ_ARTIFACTS, self._open, Digests(digests=tuple(digests)))
        return [expect(model, document) for document in found.documents]

    async def read_with(self, tool: Tool[Digests, Document], digest: str) -> Document:
        """Reads one artifact through a tool of its own, so that the audit names the read."""

        async def read(wanted: Digests) -> Document:
            return expect(tool.output, (await self._open(wanted)).documents[0])

        return await self.tools.call(tool, read, Digests(digests=(digest,)))

    async def write(self, *documents: Model) -> References:
        """Stores outputs, and names each after its kind."""
        digests = await self.write_many(documents)
        kinds = (kind_of(type(document)) for document in documents)
        return dict(zip(kinds, digests, strict=True))

    async def write_many(self, documents: Sequence[Model]) -> tuple[str, ...]:
        async def put(given: Documents) -> Digests:
            return Digests(digests=tuple(await self._artifacts.put(given.documents, self.key)))

        written = await self.tools.call(WRITE_ARTIFACTS, put, Documents(documents=tuple(documents)))
        return written.digests

    async def _open(self, wanted: Digests) -> Documents:
        opened = await self._artifacts.open(wanted.digests)
        self.key = self.key or next((each.key for each in opened if each.key), None)
        return Documents(documents=tuple(each.document for each in opened))
