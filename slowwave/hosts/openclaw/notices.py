"""The codes of the warnings about OpenClaw, and what each means."""

WARNINGS = {
    "openclaw_at_risk": "A change by anyone but the agent can make OpenClaw distrust `MEMORY.md` or a note.",
    "openclaw_config_unreadable": "`openclaw.json` could not be read, so OpenClaw's settings were not checked.",
    "openclaw_entries_invalid": "Malformed entries of OpenClaw's store were left out.",
    "openclaw_not_recording": "OpenClaw records no searches. Set `dreaming.enabled`: true records, false hides this.",
    "openclaw_plugin_off": "The plugin is missing, out of date or switched off. `connect` fixes that.",
    "openclaw_sender_not_owner": "Direct messages were not read, as OpenClaw does not know their sender as its owner.",
    "openclaw_stale_block": "`MEMORY.md` has a block that is no longer kept up, and only the agent may remove it.",
    "openclaw_still_promoting": "OpenClaw's own promotion is on.",
    "openclaw_store_unreadable": "One of OpenClaw's stores is corrupt or not readable; the next dream tries again.",
    "openclaw_trust_unknown": "OpenClaw's trust records could not be read; the notes known to be quarantined stay so.",
    "openclaw_untrusted": "OpenClaw does not load `MEMORY.md`. The message has the remedy.",
    "openclaw_version_unknown": "One of OpenClaw's stores has a format that slowwave does not read.",
    "secret_not_adopted": "One of OpenClaw's entries holds a secret, which is still in the copy of the earlier file.",
}
STANDING_WARNINGS = {"openclaw_at_risk", "openclaw_stale_block", "openclaw_untrusted"}
