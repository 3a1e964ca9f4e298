#!/usr/bin/env python3
"""Write src/k8s/api/encoding.txt from the Go types of Kubernetes.

Usage: scripts/generate_api_encoding.py API APIMACHINERY

Each is a checkout of the repository of that name under kubernetes/. Run generate_api_types.py first.
The OpenAPI documents do not say which fields the server writes when they are zero or absent.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "src/k8s/api"
STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
FIELD = re.compile(r'^\t(?:\w+\s+)?([\w.*\[\]]+)\s+`[^`]*json:"([^"]*)"', re.MULTILINE)
# Strings and numbers to the tables, and structs to Go.
STRUCT_FORMS = ("quantity", "int-or-string")


@dataclass
class GoField:
    type: str
    name: str
    options: list[str]


def read_structs(folders: list[Path]) -> dict[str, list[GoField]]:
    structs = {}
    for folder in folders:
        for file in folder.glob("*types*.go"):
            for name, body in STRUCT.findall(file.read_text()):
                tags = [(go_type, tag.split(",")) for go_type, tag in FIELD.findall(body)]
                fields = [GoField(go_type, tag[0], tag[1:]) for go_type, tag in tags]
                structs[f"{folder.parent.name}.{folder.name}.{name}"] = fields
    return structs


def flattened(name: str, structs: dict[str, list[GoField]]) -> list[GoField]:
    package, fields = name.rpartition(".")[0], []
    for field in structs.get(name, []):
        fields += [field] if field.name else flattened(f"{package}.{field.type}", structs)
    return fields


def mark(field: GoField, form: str) -> str:
    is_object = "." in form and form[0] not in "[{"
    if field.type.startswith("*"):
        return "" if is_object else "*"
    is_always_written = "omitempty" not in field.options or is_object or form in STRUCT_FORMS
    return "!" if is_always_written and "omitzero" not in field.options else ""


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    api, machinery = map(Path, sys.argv[1:])
    structs = read_structs([*api.glob("*/v*"), machinery / "pkg/apis/meta/v1"])
    lines = []
    for line in (TABLES / "objects.txt").read_text().splitlines():
        name, *described = line.split()
        if name in structs and re.fullmatch(r"\w+\.v\d\.\w+", name):
            forms = dict(word.partition("@")[0].split("=") for word in described)
            marks = {own.name: mark(own, forms[own.name]) for own in flattened(name, structs) if own.name in forms}
            lines.append(" ".join([name, *(sign + key for key, sign in sorted(marks.items()) if sign)]) + "\n")
    (TABLES / "encoding.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
