"""Keeps a conversation's context equal to the ancestor chain of the entry being read."""

from msgspec import Struct

from analyzer.model.conversation import Conversation
from analyzer.model.records import Kind


class _Branch(Struct, gc=False):
    """Entries that each follow the one before. Most logs are one such branch from each compaction to the next."""

    parent: "_Branch | None"
    depth: int
    start: int
    """The length of the context where it leaves its parent."""
    blocks: list[int]
    """What it adds to the context from there. This is filled in when the log moves on to another branch."""


class _Place(Struct, gc=False):
    """Where an entry is."""

    branch: _Branch
    length: int
    """Of the context, once the entry is in it."""
    number: int
    """Its place in the file."""


class Branches:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._path = [_Branch(None, 0, 0, [])]
        """The branches that the context is made of. New entries go on the last."""
        self._root = _Place(self._path[0], 0, -1)
        self._places: dict[object, _Place] = {}
        self._first_blocks = [0]
        """For each entry, and for the one being read, the first block made at or after it."""
        self._earliest = self._root.number
        self.tip: object = None
        """The id of the entry that the context ends with."""

    def move_to(self, entry_id: object) -> None:
        """An id that is not there was lost with a damaged line, so the chain carries on from where it is."""
        place = self._root if entry_id is None else self._places.get(entry_id)
        if place is None or place.number < self._earliest:
            return
        self._leave_branch()
        path, climbed, pieces = self._path, [], []
        branch: _Branch | None = place.branch
        length = place.length
        while branch is not None and not (branch.depth < len(path) and path[branch.depth] is branch):
            climbed.append(branch)
            pieces.append(branch.blocks[: length - branch.start])
            length, branch = branch.start, branch.parent
        if branch and branch is not path[-1] and (left_at := path[branch.depth + 1].start) < length:
            # The context left the shared branch sooner than the chain does.
            pieces.append(branch.blocks[left_at - branch.start : length - branch.start])
            length = left_at
        del path[branch.depth + 1 if branch else 0 :]
        path += reversed(climbed)
        path.append(_Branch(place.branch, len(path), place.length, []))
        self._conversation.arrange([block for piece in reversed(pieces) for block in piece], length)
        self.tip = entry_id

    def _leave_branch(self) -> None:
        branch = self._path[-1]
        branch.blocks = self._conversation.context[branch.start :]

    def restart(self, summary: list[int], kept_id: object, kept_index: int | None) -> None:
        """A compaction or reset: the context becomes the summary and the entries from the kept one on."""
        conversation = self._conversation
        if kept_id in self._places:
            first = self._first_blocks[self._places[kept_id].number]
        elif kept_index is not None and 0 <= kept_index < len(self._first_blocks) - 1:
            first = self._first_blocks[kept_index]
        else:
            first = len(conversation.blocks)
        self._leave_branch()
        later = (block for block in conversation.context if block >= first)
        conversation.arrange(summary + [block for block in later if conversation.blocks[block].kind != Kind.SUMMARY])
        self._path = [_Branch(None, 0, 0, [])]

    def seal(self) -> None:
        """No later entry can go back to before the one being read."""
        self._earliest = len(self._first_blocks) - 1

    def close(self, entry_id: object) -> None:
        """Files what has been added since the last entry under this one."""
        conversation = self._conversation
        if entry_id is not None:
            self._places[entry_id] = _Place(self._path[-1], len(conversation.context), len(self._first_blocks) - 1)
            self.tip = entry_id
        self._first_blocks.append(len(conversation.blocks))
