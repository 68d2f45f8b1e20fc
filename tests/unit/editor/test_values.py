"""A value may change its form on the way into an entry, and nothing else."""

from datetime import date

import pytest

from slowwave.editor.values import missing_values

DAY = date(2026, 3, 10)


@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ("Limit: 1000 euros", "The limit is 1,000 euros."),
        ("Limit: 1,500.5", "Limit 1.500,50"),
        ("Limit: $5k", "Limit of $5,000"),
        ("Window: 200K tokens", "200k tokens"),
        ("预算 30000 元", "预算是3万元"),
        ("Fair on 2026-04-02", "The fair is on 2 April."),
        ("Fair on April 2", "Fair: 2026-04-02"),
        ("Decided 10 March 2026", "We decided it."),
        ("Opens 2026-03-11", "It opens tomorrow."),
        ("会议在2026-03-15", "会议定在3月15日"),
        ("保留15天", "日志保留十五天"),
        ("Keeps 3 copies, for 25 days", "Keep three copies, for twenty-five days."),
        ("Backup at 21:00", "Backup at 9pm"),
        ("Backup at 9am", "Backup at 09:00"),
        ("Hours 9:00-17:00", "from 9:00 to 17:00"),
        ("Ports 80/443", "ports 80,443,8080"),
        ("Open 24/7", "open 24/7"),
        ("Disk: 512GB", "a 512 GB disk"),
        ("Node 22", "Node v22"),
        ("Runs v1.2.3", "version 1.2.3"),
        ("Python 3.11", "Python 3.11.4"),
        ("S3-backed store", "The store is on S3."),
        ("Site: example.org/shop", "See https://example.org/shop."),
        ("Config in `~/.pots/app.toml`.", "Edit **~/.pots/app.toml** by hand."),
        ("配置在/etc/pots.conf里", "路径是/etc/pots.conf。"),
        ("配置在 /etc/pots.conf：mode fast", "路径是 /etc/pots.conf，mode 是 fast"),
        ("API：https://pots.example/v2", "API 地址：https://pots.example/v2"),
        ("备份在 21：00", "21:00 备份"),
        ("持有青瓷厂/04312", "青瓷厂的代码是04312"),
        ("5 €/user/month, 2%/day", "5 € for each user a month, and 2% a day"),
        ("Sold @1200", "Sold at 1,200"),
        ("Host 10.0.0.5:8080", "Host 10.0.0.5, port 8080"),
        ("Mon/Wed and/or Fri, e.g. at noon", "Some days."),
    ],
)
def test_another_form_is_the_same_value(entry, source):
    assert missing_values(entry, [(source, DAY)]) == []


@pytest.mark.parametrize(
    ("entry", "source", "missing"),
    [
        ("Limit: 100 euros", "The limit is 1,000 euros.", "100"),
        ("Limit: 1 euro", "The limit is 1,000 euros.", "1"),
        ("Rate 15%", "Rate 1.5%", "15"),
        ("Limit: $50k", "Limit of $5k", "50k"),
        ("Cools 10 hours", "# 2026-03-10\nCools 12 hours", "10"),
        ("Fair on 2026-04-03", "The fair is on 2 April.", "2026-04-03"),
        ("Fair on 4 February", "Fair: 2026-04-02", "4 february"),
        ("Backup at 9:30", "Backup at 9:00", "9:30"),
        ("Backup at 9am", "Backup at 9pm", "9am"),
        ("保留50天", "日志保留十五天", "50"),
        ("Host 10.0.0.5", "Host 10.0.0.50", "10.0.0.5"),
        ("Mail ana@example.org", "Mail dana@example.org", "ana@example.org"),
        ("Site example.com", "Site example.org", "example.com"),
        ("Delete /var/log", "Delete /var/log/pots/old", "/var/log"),
        ("Config in etc/app.toml", "Config in conf/app.toml", "etc"),
        ("持有青瓷厂/04313", "青瓷厂的代码是04312", "04313"),
        ("日志在/tmp里", "日志在/srv里", "tmp"),
        ("删除/var/log", "删除/var/log/pots/old", "/var/log"),
        ("Use db1", "Use db1b", "db1"),
        ("Set POT_LIMIT", "Set POT_COUNT", "pot_limit"),
        ("Runs v1.2.4", "version 1.2.3", "v1.2.4"),
        ("Uses gpt-4o", "Uses gpt-5", "4"),
    ],
)
def test_another_value_is_missing(entry, source, missing):
    assert missing_values(entry, [(source, DAY)]) == [missing]
