"""Where a statement stands in its note. Cues are structural, so they mean the same in every language."""

from enum import StrEnum


class Cue(StrEnum):
    BULLET = "bullet"
    NESTED = "nested"
    NUMBERED = "numbered"
    PROSE = "prose"
    OPENING = "opening"
    LATER = "later"
    LAST = "last"
    TABLE_ROW = "table_row"
    OPEN_TASK = "open_task"
    DONE_TASK = "done_task"
    LABELLED = "labelled"
    TIMED_HEADING = "timed_heading"
    STARTS_WITH_TIME = "starts_with_time"
    AFTER_LEAD_IN = "after_lead_in"
    QUOTE = "quote"
    HEADING_ITEM = "heading_item"
    JOINED_LIST = "joined_list"
    HAS_CHILDREN = "has_children"
    BESIDE_SNAPSHOT = "beside_snapshot"
