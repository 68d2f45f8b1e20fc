import pytest

from slowwave.notes.language.topics import TOPICS, topic_of


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Never deploy on Fridays.", "Rules"),
        ("发布前必须跑测试。", "Rules"),
        ("Mira is allergic to peanuts.", "People"),
        ("Олег предпочитает короткие ответы.", "People"),
        ("Backups run at 02:00.", "Schedule"),
        ("Prefer short bullets.", "Rules"),
        ("The owner wants short bullets.", "People"),
        ("The switch is under System Preferences.", "Facts"),
        ("No review is required.", "Facts"),
        ("La limpieza es los martes.", "Schedule"),
        ("The proxy is 192.0.2.1:8080.", "Facts"),
        ("ห้องประชุมอยู่ชั้นสาม", "Facts"),
    ],
)
def test_a_text_has_a_plain_topic(text, topic):
    assert topic_of(text) == topic
    assert topic in TOPICS
