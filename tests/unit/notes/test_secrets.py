import pytest

from slowwave.model.statement import Refused
from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret

WIDE_COLON = "\N{FULLWIDTH COLON}"

# Each is a note with a gap, and the value that goes there.
SECRETS = [
    ("- The password for the NAS is {}.", "correct horse battery staple"),
    ("- Login for the router: admin / {}", "Hunter2!xyz"),
    ("- Her card number is {}.", "4111 1111 1111 1111"),
    ("- Card: {}", "4111111111111111"),
    ("- Printer admin password: {}", "EXAMPLE-not-real-123"),
    ("- **Password:** {}", "sunflower"),
    ("The wifi password is {}.", "sunflower"),
    ("The password for the shed camera is `{}` as of today.", "marmalade"),
    ("Passphrase: {}", "correct horse battery staple"),
    ("Changed the NAS password to {} last night.", "Tr0ub4dor&3"),
    ("- passphrase {}", "EXAMPLE-plum-kettle"),
    ("export DB_PASSWORD={}", "swordfish"),
    ('- the config has "apiKey": "{}"', "a81c9e07d2b64f11"),
    ("- GITHUB_TOKEN={}", "abc123def456"),
    ("- user ana, pw: {}", "k9!fern22"),
    ("- The alarm PIN is {}.", "4821"),
    ("- La contraseña del router es {}.", "girasol"),
    ("- Mot de passe du wifi : {}", "tournesol"),
    ("- Das WLAN-Passwort lautet {}", "Sonnenblume"),
    ("- Пароль от роутера: {}", "подсолнух"),
    (f"- 数据库密码{WIDE_COLON}{{}}", "sunflower"),
    ("- 数据库密码是{}。", "qing2026wu"),
    ("- パスワードは {} です", "sakura-2026x"),
    ("- 비밀번호: {}", "haneul99"),
    ("- Use {} for the bot.", "ghp" + "_" + "Ab1" * 12),
    ("- Billing uses {}", "sk" + "-" + "ant-api03-" + "x7Y" * 10),
    ("- The backup user is {}", "AKIA" + "EXAMPLE0" * 2),
    ("- Connect to postgres://app:{}@db.example.com/app", "swordfish"),
    ("- Send Authorization: Bearer {}", "abcDEF123456ghi"),
    ("-----BEGIN " + "RSA PRIVATE KEY-----\n\n{}\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEAexample"),
    ("Router password:\n{}", "sunflower"),
    ("Router password:\n\n{}", "sunflower"),
    ("The password of the router is\n{}", "sunflower"),
    ("- Wi-Fi password\n  - {}", "sunflower"),
    ("Passwords:\n- router: fern-2210x\n- printer: {}", "sunflower"),
    ("## API keys\n\n- weather: {}", "9f8e7d6c5b4a3210ffee"),
    ("## Passwords\n\n### Router\n\n- admin / {}", "sunflower"),
    ("| Host | Password |\n|---|---|\n| nas | {} |", "sunflower"),
    ("| Field | Value |\n|---|---|\n| Password | {} |", "sunflower"),
    ("## Router, password: {}\n\n- It restarts nightly.", "fern-2210x"),
    ("- Router (password {}):\n  - restarts nightly", "fern-2210x"),
    ("Log in with password {} and do this:\n- open the panel", "fern-2210x"),
    ("## token: {}", "fern-2210x"),
    ("- Token: {} (expires soon)", "fern-2210x"),
]

CONTROLS = [
    "The password is shared between both offices.",
    "The password is sixteen random characters long.",
    "Login for the router: ask Ann first.",
    "The tracking number is 4000123456789017.",
    "The parcel's number is 4111 1111 1111 1112.",
    "Passwords rotate every 90 days.",
    "The token expires after 30 days",
    "The password is stored in the family vault.",
    "The password is required.",
    "Password: see the blue folder",
    "Password manager: Bitwarden",
    "Passwords live in 1Password.",
    "Passwords are hashed with argon2id, tokens with SHA-256.",
    "Token limit: 128000",
    "The token for host web01-prod expires in May.",
    "The deploy token lives at secret/ci/deploy-2026.",
    "The token budget is 200k for gpt-4o-mini.",
    "API key: $WEATHER_API_KEY",
    "The API key is in ~/.config/app2/credentials.json",
    "The token is read from AUTH_TOKEN in .env.local",
    "The token refresh was fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "The token bug is tracked in OPS-2231 since 2026-03-01.",
    "Password resets go through the helpdesk at help2@example.com.",
    "The tenant is 123e4567-e89b-12d3-a456-426614174000.",
    "Clone ssh://git@example.com:2222/team/app.git",
    "Pin numpy to 2.1 until the wheel is fixed.",
    "Key: decisions go in the log",
    "The spare key is under pot 3.",
    "The secretary sits in room B2-114a.",
    "The secret to good bread is time.",
    "The primary key is order_id2.",
    "The password policy needs 12 characters and 2FA.",
    "Use the task-runner-for-nightly-builds-2 queue.",
    "Las contraseñas caducan cada 90 días.",
    "Пароли меняются каждые 90 дней.",
    "密码每 90 天更换一次。",
    "密码是每季度更换的。",
    "## Passwords\n\n- Rotate them every 90 days.\n- Never send one by email.",
    "## Token usage\n\n- Model: sonnet\n- Peak: 40k",
    "## Passwords\n\n- Kept in the safe.\n\n## Hosts\n\n- nas: rack2-unit14",
    "| Host | Password |\n|---|---|\n| nas | in the vault |",
]


@pytest.mark.parametrize(("note", "value"), SECRETS)
def test_a_secret_reaches_no_part_of_a_reading(note, value):
    text = note.format(value)
    reading = read_note(f"{text}\n\n# Garden\n\n- The side gate locks at dusk.\n")
    assert holds_secret(text)
    assert value not in repr(reading)
    assert Refused.SECRET in {refusal.reason for refusal in reading.refusals}
    assert reading.statements[-1].text == "The side gate locks at dusk."


@pytest.mark.parametrize("text", CONTROLS)
def test_talk_about_secrets_is_kept(text):
    assert not holds_secret(text)
    assert read_note(text).statements
