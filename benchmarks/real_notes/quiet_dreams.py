"""Check on real notes that a dream is only skipped as quiet when it would have changed nothing.

Each sample is left untouched for the two weeks after its last note, and for two weeks from day 175, when its memories
fall due. On every quiet night, a dry run of the whole dream must find nothing to change. The arguments are those of
`benchmarks.real_notes.measure`.

usage: python -m benchmarks.real_notes.quiet_dreams STORES WEIGHTS
"""

import argparse
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import trial
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.links import DREAM
from slowwave.scheduling.quiet import quiet_dreams, whole_dream

NIGHTS = (*range(14), *range(175, 189))


def night(folder: Path, now: datetime) -> str:
    with open_dream(folder, now, changes=True, for_run=True) as dream:
        if not quiet_dreams(dream.store.connection, [dream.session.workspace], dream.settings, now):
            whole_dream(ChainRun(dream, DREAM))
            return "whole"
        with dream.dry_copy() as copy:
            result = ChainRun(copy, DREAM).walk()
    return "wrongly quiet" if result.decisions or result.diff else "quiet"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("weights", type=Path)
    arguments, total = parser.parse_args(), Counter()
    for name in samples.names():
        sample = samples.read(arguments.stores, name)
        with trial(sample, arguments.weights) as run:
            run.write(sample.notes)
            time.sleep(2)  # A note that has only just been saved is read again by the next dream.
            nights = [night(run.folder, run.now + timedelta(days)) for days in NIGHTS]
        total.update(nights)
        print(name, "".join({"whole": "#", "quiet": "."}.get(kind, "!") for kind in nights), flush=True)
    print(dict(total))


if __name__ == "__main__":
    main()
