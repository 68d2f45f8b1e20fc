import pytest

from slowwave.notes.language.foreign import is_foreign


@pytest.mark.parametrize(
    "text",
    [
        "Anna trinkt keinen Kaffee.",
        "Meine Schwester wohnt in Hamburg.",
        "Mi hermana vive en Madrid.",
        "Le chat mange deux fois par jour.",
        "O relatório não foi enviado.",
        "Saya minum kopi setiap pagi.",
        "Бэкап лежит на nas-02.lan.",
        "用 docker compose 部署",
    ],
)
def test_other_languages_are_foreign(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "Lunch is ordered from Café Zoë.",
        "Dan flies to Los Angeles via La Paz.",
        "See Lovell et al. about die casting.",
        "We've pinned nginx, redis, celery.",
        "The error is 5 μs, so α = 0.3.",
        "Licence: MIT, see das.example.com/und",
        "",
    ],
)
def test_names_symbols_and_jargon_are_not(text):
    assert not is_foreign(text)
