"""Describe the public interface. `python tests/released/interface.py` prints it for a release."""

import dataclasses
import inspect
import json
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from io import StringIO

MODULES = ["", ".aggregators", ".delivery", ".downstream", ".formats", ".reference", ".report"]
MODULES += [".testing"]


def parameters(function):
    """Each as "name", "*name" if it is keyword-only, and with "=default"."""
    return [
        "*" * (p.kind is p.KEYWORD_ONLY)
        + p.name
        + ("" if p.default is p.empty else f"={getattr(p.default, '__name__', repr(p.default))}")
        for p in inspect.signature(function).parameters.values()
    ]


def library():
    found = {}
    for suffix in MODULES:
        with suppress(ModuleNotFoundError):
            module = import_module(f"ldlcc_ref{suffix}")
            for name in module.__all__:
                value, key = getattr(module, name), f"{module.__name__}.{name}"
                if not inspect.isclass(value):
                    found[key] = parameters(value)
                    continue
                fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
                found |= {f"{key}.{field.name}": [] for field in fields}
                for member in (m for m in dir(value) if not m.startswith("_")):
                    method = getattr(value, member)
                    found[f"{key}.{member}"] = parameters(method) if callable(method) else []
    return found


def help_text(*command):
    with redirect_stdout(StringIO()) as text, suppress(SystemExit):
        import_module("ldlcc_ref.cli").main([*command, "--help"])
    return text.getvalue()


def commands():
    """Each command's flags, and their choices as "--flag=choice"."""
    found = {}
    for command in re.findall(r"^    ([a-z-]+)\s", help_text(), re.MULTILINE):
        text = help_text(command)
        flags = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))
        for flag, choices in re.findall(r"(--[a-z-]+) \{(.*?)\}", text):
            flags |= {f"{flag}={choice}" for choice in choices.split(",")}
        found[command] = sorted(flags)
    return found


if __name__ == "__main__":
    entries = library() | {f"ldlcc {name}": flags for name, flags in commands().items()}
    print(
        "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items()) + "\n}"
    )
