"""A process is killed outright, or loses its connections. `ordeals` says what must hold afterwards."""

import pytest
import stories
from operating import own_home
from stories import ordeal_of
from victims import cut_connections

# For each story, the kills of the default run and of the whole.
KILLS = {
    stories.night: (4, 180),
    stories.night_with_editor: (0, 140),
    stories.edit: (3, 130),
    stories.undo: (1, 60),
    stories.writes: (4, 200),
    stories.notes_and_verdicts: (3, 140),
    stories.fleet: (2, 150),
}


@pytest.fixture(scope="module")
def site(home):
    with own_home(home):
        yield


@pytest.mark.parametrize(
    ("story", "kills"),
    [(story, few) for story, (few, _) in KILLS.items() if few]
    + [pytest.param(story, many, marks=pytest.mark.slow) for story, (_, many) in KILLS.items()],
)
def test_killed_at_seeded_steps(site, tmp_path, monkeypatch, story, kills):
    ordeal = ordeal_of(story, tmp_path, monkeypatch)
    for moment in ordeal.moments(kills):
        ordeal.undergo(moment)


@pytest.mark.slow
@pytest.mark.parametrize("story", KILLS)
def test_cut_off_from_the_database_at_seeded_steps(site, tmp_path, monkeypatch, story):
    ordeal = ordeal_of(story, tmp_path, monkeypatch)
    for moment in ordeal.moments(10, seed=1):
        ordeal.undergo(moment, cut_connections)
