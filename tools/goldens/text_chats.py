"""Writes what transformers renders for chat templates and for snippets of Jinja.

tools/oracle -m tools.goldens.text_chats
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import jinja2
import transformers
from transformers.utils.chat_template_utils import render_jinja_template

TESTDATA = Path("models/text/testdata")
SNIPPETS = Path("models/text/jinja/testdata")
VERSIONS = {"jinja2": jinja2.__version__, "transformers": transformers.__version__}
PUBLISHED = "HuggingFaceTB/SmolLM2-135M-Instruct"

TOOL = {
    "type": "function",
    "function": {
        "name": "tide",
        "description": 'Gives the "height" of the tide – in metres.',
        "parameters": {
            "type": "object",
            "properties": {
                "port": {"type": "string", "description": "A port", "enum": ["Brest", "부산"]},
                "hours": {"type": "array", "description": "Hours", "items": {"type": "number"}},
            },
            "required": ["port"],
        },
    },
}
CALL = {
    "id": "call00001",
    "type": "function",
    "function": {"name": "tide", "arguments": {"port": "Brest", "hours": [1.5, 2], "low": True}},
}
VARIABLES = {"n": 7, "s": " Añb 語\n", "xs": [3, 1, 2], "d": {"b": 1, "A": None}, "tool": TOOL}


def _turn(role: str, content: object, **more: object) -> dict[str, object]:
    return {"role": role, "content": content, **more}


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def conversations() -> dict[str, dict[str, Any]]:
    """Arguments for a template, by name. Those that start with "parts" have lists as content."""
    ask = _turn("user", " When is high tide? 🌊\n")
    reply = _turn("assistant", "<think>\nLook it up.\n</think>\n\nAt <b>4:35</b> & later.")
    image = {"type": "image"}
    tool_turns = [_turn("assistant", "", tool_calls=[CALL])]
    tool_turns += [_turn("tool", '{"metres": 6.1}', tool_call_id="call00001")]
    return {
        "one": {"messages": [ask]},
        "system": {"messages": [_turn("system", "Be brief. "), ask, reply, _turn("user", "왜?")]},
        "finished": {"messages": [ask, reply], "add_generation_prompt": False},
        "no_thinking": {"messages": [ask], "variables": {"enable_thinking": False}},
        "out_of_turn": {"messages": [ask, ask]},
        "tools": {"messages": [ask, *tool_turns], "variables": {"tools": [TOOL]}},
        "parts": {
            "messages": [
                _turn("system", [_text("Be brief.")]),
                _turn("user", [_text(" Compare "), image, image, _text("these.")]),
                _turn("assistant", [_text("Alike.")]),
                _turn("user", [image, _text("And this?")]),
            ]
        },
    }


def render(tokenizer: transformers.PreTrainedTokenizerBase, case: dict[str, Any]) -> object:
    """The prompt, or {"error": ...} where the template raises."""
    try:
        return tokenizer.apply_chat_template(
            case["messages"],
            tokenize=False,
            add_generation_prompt=case.get("add_generation_prompt", True),
            **case.get("variables", {}),
        )
    except jinja2.TemplateError as error:
        return {"error": str(error)}


def _chat_goldens() -> dict[str, object]:
    cases = conversations()
    plain = [name for name in cases if not name.startswith("parts")]
    names = {"parts_only": ["parts"], "either_form": list(cases)}
    goldens = {}
    for path in sorted((TESTDATA / "chats").glob("*.jinja")):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(TESTDATA / "tiny", folder, dirs_exist_ok=True)
            shutil.copy(path, f"{folder}/chat_template.jinja")
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        goldens[path.name] = {n: render(tokenizer, cases[n]) for n in names.get(path.stem, plain)}
    tokenizer = transformers.AutoTokenizer.from_pretrained(PUBLISHED)
    published = {PUBLISHED: {name: render(tokenizer, cases[name]) for name in plain}}
    return {"conversations": cases, "templates": goldens, "published": published}


def _snippet_goldens() -> dict[str, object]:
    """One snippet a line, in which ⏎ stands for a line feed."""
    goldens = {}
    for line in (SNIPPETS / "snippets.txt").read_text().splitlines():
        source = line.replace("⏎", "\n")
        goldens[source] = render_jinja_template([[]], chat_template=source, **VARIABLES)[0][0]
    return {"variables": VARIABLES, "snippets": goldens}


def main() -> None:
    for path, goldens in (
        (TESTDATA / "chats/goldens.json", _chat_goldens()),
        (SNIPPETS / "goldens.json", _snippet_goldens()),
    ):
        text = json.dumps({"versions": VERSIONS, **goldens}, ensure_ascii=False, indent=1)
        path.write_text(text + "\n")


if __name__ == "__main__":
    main()
