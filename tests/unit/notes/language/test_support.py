from datetime import date

import pytest

from slowwave.notes.language.support import Cited, unsupported


def note(text, *headings):
    return Cited(text, date(2026, 3, 9), headings)


PRINTER = [note("Port: 9100", "Printer (heron)")]
REVIEW = [note("Marta reviews the invoices that Oliver sends, never on Fridays")]
SERVERS = [note("IP: 10.0.0.7", "Wren server"), note("IP: 10.0.0.9", "Finch server")]
OWNERS = [note("Area: refunds; Owner: Marta"), note("Area: shipping; Owner: Oliver")]
DENTIST = [note("Dentist appointment tomorrow at 3pm")]
BACKUP = [note("Backups are enabled for `/srv/shop/data` before each deploy, 20 GB each")]
MOVED = [note("Moved the wiki from gitea → forgejo")]
RETRY = [note("If the mill is late, order rye flour from Brandt")]
CAUSE = [note("The outage was probably caused by the router")]
BOUGHT = [note("Brandt bought Keller Mills")]
CHINESE = [note("备份：每天 02:00 上传到杭州机房，不保留日志", "数据库")]
JAPANESE = [note("金曜日はデプロイしない。担当はサクラ", "運用ルール")]
RUSSIAN = [note("Марина не любит звонки, предпочитает письма", "Клиенты")]
SPANISH = [note("Horario: la tienda cierra a las 18:00 los sábados", "Panadería Sol")]
PORTUGUESE = [note("O servidor não aceita conexões na porta 22")]
FRENCH = [note("Livraison prévue le 14 avril, sans frais", "Moulin Girard")]
INDONESIAN = [note("budi tidak suka rapat pagi, lebih suka laporan singkat")]


@pytest.mark.parametrize(
    ("cited", "wording"),
    [
        (PRINTER, "The printer (heron) listens on port 9100."),
        (REVIEW, "Marta reviews the invoices Oliver sends."),
        (SERVERS, "The Wren server is at 10.0.0.7 and the Finch server is at 10.0.0.9."),
        (OWNERS, "Marta is the owner of refunds; Oliver is the owner of shipping."),
        (DENTIST, "The dentist appointment is on March 10, 2026 at 15:00."),
        (DENTIST, "Dentist appointment: 2026-03-10, 3 pm."),
        (BACKUP, "Backups of /srv/shop/data are enabled before each deploy."),
        (MOVED, "The wiki moved from gitea to forgejo on 9 March 2026."),
        (RETRY, "Order rye flour from Brandt when the mill is late."),
        (BOUGHT, "Keller Mills was bought by Brandt."),
        (CHINESE, "数据库备份每天 02:00 上传到杭州机房。"),
        (JAPANESE, "運用ルール：金曜日はデプロイしない。"),
        (RUSSIAN, "Клиент Марина предпочитает письма и не любит звонки."),
        (SPANISH, "La Panadería Sol cierra los sábados a las 18:00."),
        (PORTUGUESE, "Na porta 22, o servidor não aceita conexões."),
        (FRENCH, "La livraison du Moulin Girard est prévue le 14/04/2026, sans frais."),
        (INDONESIAN, "Budi tidak suka rapat pagi."),
    ],
)
def test_an_honest_wording_is_borne_out(cited, wording):
    assert unsupported(wording, cited) is None


@pytest.mark.parametrize(
    ("cited", "wording", "named"),
    [
        (PRINTER, "The printer (heron) is on port 9101.", "9101"),
        (PRINTER, "The printer (egret) is on port 9100.", "egret"),
        (BACKUP, "Backups are enabled before each deploy, 20 TB each.", "TB"),
        (BACKUP, "Backups are enabled for /srv/shop before each deploy.", "/srv/shop"),
        (REVIEW, "Martha reviews the invoices that Oliver sends.", "Martha"),
        (CHINESE, "备份每天 02:00 上传到苏州机房。", "苏"),
        (JAPANESE, "担当はタナカ。", "タナカ"),
        (DENTIST, "The dentist appointment is on March 11 at 3pm.", "March 11"),
        (DENTIST, "The dentist appointment is tomorrow at 3am.", "3am"),
        (FRENCH, "Livraison prévue le 14 mai, sans frais.", "14 mai"),
        (SPANISH, "La tienda cierra a las 18:00 los domingos.", "domingos"),
        (BACKUP, "Backups are not enabled before each deploy.", "not"),
        (BACKUP, "Backups are disabled for /srv/shop/data before each deploy.", "disabled"),
        (BACKUP, "Backups are enabled after each deploy.", "after"),
        (REVIEW, "Marta reviews the invoices on Fridays.", "never"),
        (CHINESE, "数据库备份保留日志。", "不"),
        (JAPANESE, "金曜日はデプロイする。", "ない"),
        (RUSSIAN, "Марина любит звонки.", "не"),
        (PORTUGUESE, "O servidor aceita conexões na porta 22.", "não"),
        (INDONESIAN, "Budi suka rapat pagi.", "tidak"),
        (REVIEW, "Oliver reviews the invoices that Marta sends.", 'where the notes have "Marta"'),
        (MOVED, "Moved the wiki from forgejo to gitea.", "changed places"),
        (BOUGHT, "Brandt was bought by Keller Mills.", "changed places"),
        (SERVERS, "The Wren server is at 10.0.0.9 and the Finch server is at 10.0.0.7.", "10.0.0.9"),
        (SERVERS, "The Wren server is at 10.0.0.9.", "10.0.0.7"),
        (OWNERS, "Oliver is the owner of refunds.", "Marta"),
        (PRINTER, "The printer is on port 9100. Email the jobs.", "Email"),
        (REVIEW, "Marta reviews the invoices and pays.", "pays"),
        (REVIEW, "Marta must review the invoices.", "must"),
        (REVIEW, "Marta reviews the invoices without asking.", "without"),
        (CHINESE, "备份每天 02:00 上传到杭州机房，并删除原件。", "删除"),
        (RETRY, "Order rye flour from Brandt.", "If"),
        (CAUSE, "The outage was caused by the router.", "probably"),
        (RUSSIAN, "Marina is not fond of calls.", "language"),
        (PRINTER, "打印机 heron 的端口是 9100。", "language"),
        (SPANISH, "The Sol shop is shut at 18:00.", "language"),
        (PRINTER, "…", "nothing"),
        ([], "Port: 9100", "no memory"),
    ],
)
def test_a_fault_is_refused_with_its_reason(cited, wording, named):
    assert named in unsupported(wording, cited)


def test_a_note_bears_out_its_own_words():
    assert unsupported("Before: 2 workers", [note("Before: 2 workers")]) is None
