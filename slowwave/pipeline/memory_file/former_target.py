"""Takes slowwave's block out of the file that was the target before the policy named another."""

from collections.abc import Callable, Collection
from pathlib import Path

from slowwave.errors import FileError, InputError
from slowwave.pipeline.memory_file.block import look, read_block
from slowwave.pipeline.memory_file.document import parse_document, split_lines
from slowwave.pipeline.memory_file.targets import FileTarget
from slowwave.store.session import Session

_KEY = "target"


def leave_former_target(
    session: Session, name: str, written: Collection[str], sections: Collection[str], guards: Callable[[str], bool]
) -> None:
    """Record that the target is now `name`. From any other, remove the markers and the `written` entries."""
    folder, former = session.workspace.folder, session.store.saved(_KEY)
    if folder is None or former == name:
        return
    # The name may come from an import, so it is checked as the policy would check it.
    if isinstance(former, str) and not (Path(former).is_absolute() or ".." in Path(former).parts or guards(former)):
        try:
            _remove_block(folder / former, folder / name, set(written), sections)
        except (FileError, InputError) as error:
            session.warn("former_block_left", f"The block in {former} is no longer kept up. Delete it. {error}")
    with session.transaction():
        session.store.save(_KEY, name)


def _remove_block(path: Path, target: Path, written: set[str], sections: Collection[str]) -> None:
    if not path.is_file() or (target.exists() and path.samefile(target)):
        return
    if (document := parse_document(path, FileTarget(path).read())).has_block:
        block, ours = read_block(document.lines, written, sections), set(map(look, written))
        typed = [line for item in block.items if look(item.text) not in ours for line in item.lines]
        above, below = split_lines(document.head)[:-1], split_lines(document.tail)[1:]
        text = "".join([*above, *(line + document.newline for line in [*typed, *block.foreign]), *below])
        FileTarget(path).write(text, replacing=document.content)
