"""An editor that rewords each rule in the notes, and accepts all that it is asked to check."""

import json
import sys


def edited(sentence):
    return sentence.replace(" always ", " without exception ")


def answer(request):
    """The answer comes after thinking and prose, as a real model's may."""
    writes = [
        {"action": "write", "section": "Rules", "text": edited(line.removeprefix("- ")), "cites": [number]}
        for note in request.get("notes", ())
        for number, line in note["lines"].items()
        if " always " in line
    ]
    accepts = [{"action": "accept", "id": item["id"]} for item in request.get("items", ())]
    actions = json.dumps([*writes, *accepts, {"action": "done"}], indent=2)
    return f"<think>Let me see.</think>Here it is:\n```json\n{actions}\n```"


if __name__ == "__main__":
    print(answer(json.load(sys.stdin)))
