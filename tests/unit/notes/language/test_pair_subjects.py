import pytest

from slowwave.model.fact import Fact
from slowwave.notes.language.relation import Relation, relate


def under(one, earlier, other, later):
    return relate(Fact(earlier, one), Fact(later, other))


@pytest.mark.parametrize(
    "subjects",
    [
        ("Staging", "Production"),
        ("Staging server", "Production server"),
        ("Daniel", "Daniela"),
        ("Ann Lee", "Bo Lee"),
        ("Depot A", "Depot B"),
        ("Rack 1", "Rack 2"),
        ("测试环境", "生产环境"),
    ],
)
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Backups run at 02:00.", "Backups now run at 04:00."),
        ("Backups run at 02:00.", "The backup runs at 2am."),
        ("The port is 22.", "The port is now 23, not 22."),
        ("Prefers the phone.", "No longer prefers the phone."),
    ],
)
def test_facts_of_different_subjects_never_merge_or_correct_each_other(subjects, earlier, later):
    assert under(subjects[0], earlier, subjects[0], later) is not Relation.UNRELATED
    assert under(subjects[0], earlier, subjects[1], later) is Relation.UNRELATED
    assert under(subjects[1], earlier, subjects[0], later) is Relation.UNRELATED


@pytest.mark.parametrize(
    ("pair", "relation"),
    [
        (("Staging", "Backups run at 02:00.", "staging", "Backups now run at 04:00."), "supersedes"),
        (("Staging", "The port is 22.", "", "The staging port is 22."), "restates"),
        (("Staging", "The port is 22.", "", "The staging port is now 23."), "supersedes"),
        (("Staging", "The port is 22.", "", "The production port is now 23."), "unrelated"),
        (("Staging", "The port is 22.", "", "The port is now 23."), "conflicts"),
        (("Staging", "The port is 22.", "", "The port is 22."), "unrelated"),
        (("Server", "The port is 22.", "Staging server", "The port is now 23."), "conflicts"),
        (("Reminders", "09:30", "Reminders", "15:00"), "unrelated"),
        (("Mail server", "Logs are wiped at 02:00.", "Mail server", "The digest now goes out at 07:00."), "unrelated"),
    ],
)
def test_subjects_that_may_be_one_leave_it_to_the_bodies(pair, relation):
    assert under(*pair) == relation


def test_a_text_that_was_reworded_is_judged_without_its_former_subject():
    earlier = Fact.from_columns("Standup is at 09:30.", "Work")
    later = Fact.from_columns("Standup is now at 10:15.", "Home")
    assert relate(earlier, later) is Relation.SUPERSEDES


@pytest.mark.parametrize("fact", [Fact("Port: 22", "Lab: staging"), Fact("Port: 22"), Fact(": 22")])
def test_a_stored_text_comes_apart_as_it_was_put_together(fact):
    assert Fact.from_columns(fact.text, fact.subject) == fact


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("Script: /opt/tools/rotate.sh", "Script: /opt/tools/prune.sh", "unrelated"),
        ("The wiki is at https://a.example/w", "We moved the wiki to https://b.example/w", "supersedes"),
        ("Reading list: notes/books.md", "Updated notes/garden.md with the seed order", "unrelated"),
        ("The export job runs at 05:00.", "Job: New hires digest (02:00)", "unrelated"),
        ("The port is 22.", "The new port is 23.", "supersedes"),
    ],
)
def test_another_path_or_a_new_thing_is_no_change_of_mind(earlier, later, relation):
    assert relate(Fact(earlier), Fact(later)) == relation
