"""Which model embeds which memory, and that search and ranking work across the change."""

from collections import Counter

import numpy as np
from support import codes

from slowwave.notes import embedding
from slowwave.pipeline.rank import shortlist
from slowwave.settings import DEFAULT_MODEL, MULTILINGUAL_MODEL, load_settings

ENGLISH = [
    "The kiln cools for twelve hours.",
    "Invoices go out on Fridays.",
    "Marta is allergic to peanuts.",
    "The printer is on the second floor.",
]
FOREIGN = {
    "Der Hund muss jeden Abend zum Fluss.": "Wann führen wir das Haustier aus?",
    "冰箱里的牛奶周三过期。": "乳制品还能喝多久？",
    "Зимние шины хранятся в гараже.": "Где лежат колёса для холодов?",
    "La réunion est annulée pour cause de neige.": "Quel temps fait-il cet hiver ?",
    "El médico atiende los martes por la tarde.": "¿Cuándo hay consulta?",
}


def models(agent):
    rows = agent.sql("SELECT embedding_model FROM memories WHERE workspace_id = %(workspace)s")
    return Counter(row["embedding_model"] for row in rows)


def first(agent, query):
    found = agent.workspace.search(query, limit=1, record=False)
    assert found.warnings == []
    assert found, query
    return found[0].text


def test_the_converted_model_gives_its_makers_vectors(environment):
    # The first components that sentence-transformers gives with PyTorch, at full precision and unit length.
    expected = {
        "Der Hund schläft im Garten.": [0.053, 0.028, -0.068, 0.005, 0.106, 0.049, -0.061, -0.053],
        "会议改到星期四。": [0.024, 0.014, -0.009, -0.014, 0.005, 0.01, -0.103, -0.062],
    }
    vectors = embedding.embed(list(expected), MULTILINGUAL_MODEL, load_settings().model_folder)
    assert np.allclose(vectors[:, :8], list(expected.values()), atol=0.02)


def test_a_few_foreign_notes_leave_the_rest_with_the_english_model(agent):
    agent.create(*ENGLISH, *list(FOREIGN)[:2])
    for text in list(FOREIGN)[:2]:
        assert first(agent, FOREIGN[text]) == text
    assert first(agent, "When will the milk spoil?") == "冰箱里的牛奶周三过期。"
    assert first(agent, "billing day") == "Invoices go out on Fridays."
    agent.run()
    assert models(agent) == {DEFAULT_MODEL: 4, MULTILINGUAL_MODEL: 2}


def test_a_workspace_turns_multilingual_once_and_ranking_keeps_its_vectors(agent):
    def for_ranking():
        with agent.open() as dream:
            found = [shortlist.unjudged(row).candidate for row in shortlist.rows_of(dream.session, ids)]
        return {each.id: (each.embedding_model, each.embedding.tolist()) for each in found}

    ids = agent.create(*ENGLISH)
    agent.run()
    before = for_ranking()
    agent.create(*FOREIGN)
    assert {first(agent, query): query for query in FOREIGN.values()} == FOREIGN
    assert (first(agent, "billing day"), models(agent)[DEFAULT_MODEL]) == ("Invoices go out on Fridays.", 4)
    agent.run()
    assert models(agent) == {MULTILINGUAL_MODEL: 9}
    assert first(agent, "谁不能吃花生？") == "Marta is allergic to peanuts."
    assert for_ranking() == before
    agent.create(*(f"Shelf {n} holds paint." for n in range(30)))
    agent.run()
    assert models(agent) == {MULTILINGUAL_MODEL: 39}


def test_a_dream_replaces_the_english_vectors_of_foreign_notes(agent, monkeypatch):
    agent.create(*ENGLISH, *FOREIGN)
    with monkeypatch.context() as patch:
        patch.setenv("SLOWWAVE_EMBEDDING_MODEL", DEFAULT_MODEL)
        agent.run()
    assert models(agent) == {DEFAULT_MODEL: 9}
    agent.run()
    assert models(agent) == {MULTILINGUAL_MODEL: 9}


def test_without_the_multilingual_model_the_english_one_still_works(agent, monkeypatch):
    def load(model, folder, real=embedding.load):
        return real("no-such/model" if model == MULTILINGUAL_MODEL else model, folder)

    monkeypatch.setattr(embedding, "load", load)
    agent.create(*ENGLISH, "冰箱里的牛奶周三过期。")
    for query, text in {"billing day": "Invoices go out on Fridays.", "牛奶": "冰箱里的牛奶周三过期。"}.items():
        found = agent.workspace.search(query, limit=1)
        assert (found[0].text, codes(found)) == (text, {"model_unavailable"})
