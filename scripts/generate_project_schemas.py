#!/usr/bin/env python3
"""Add a project's custom kinds to the tables in src/k8s/projects/, or refresh them.

The tables get facts alone: no description, no example and no CEL rule, though a
bound or a pattern counts as a fact where a rule says nothing else. A version that the CRDs
do not have stays as it is, under the release that it came from, since clusters still run it.
"""

import argparse
import ast
import base64
import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml  # type: ignore[import-untyped]

Schema = dict[str, Any]
TABLES = Path(__file__).resolve().parent.parent / "src/k8s/projects"
# The keywords that hold a plain value. Those that hold schemas are in `with_children`.
FACTS = {
    "default",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "nullable",
    "pattern",
    "required",
    "type",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-preserve-unknown-fields",
}
# For each type, what a CEL rule compares with a number, and the keywords that say the same.
BOUNDS = {
    "array": ("size(self)", "minItems", "maxItems"),
    "integer": ("self", "minimum", "maximum"),
    "string": ("size(self)", "minLength", "maxLength"),
}


class Loader(yaml.CSafeLoader):  # type: ignore[misc]
    """Keeps dates and `=` as text, as kubectl does."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)


class Row(NamedTuple):
    """A line of kinds.txt."""

    kind: str
    group: str
    version: str
    scope: str
    status: str
    shape: str
    project: str
    release: str


def with_children(schema: Schema, replace: Callable[[Any], str]) -> Schema:
    """The facts of a schema, with each schema inside it replaced by a name."""
    result: Schema = {}
    for keyword, value in schema.items():
        if value is None:
            continue
        if keyword == "properties":
            result[keyword] = {key: replace(child) for key, child in value.items()}
        elif keyword in ("allOf", "anyOf", "oneOf"):
            result[keyword] = [replace(child) for child in value]
        elif keyword in ("items", "additionalProperties", "not"):
            result[keyword] = value if isinstance(value, bool) else replace(value)
        elif keyword in FACTS and (keyword, value) != ("x-kubernetes-list-type", "atomic"):
            result[keyword] = value
    return result


def with_facts_of_rules(schema: Schema) -> Schema:
    """The schema with the bounds and patterns that it states as CEL, such as `0 < self && self <= 65535`."""
    subject, least, most = BOUNDS.get(schema.get("type", ""), ("", "", ""))
    result = dict(schema)
    for rule in schema.get("x-kubernetes-validations") or []:
        text = rule["rule"].strip().replace("self.size()", "size(self)")
        if pattern := re.fullmatch(r"""self\.matches\((r?'[^']*'|r?"[^"]*")\)""", text):
            result.setdefault("pattern", ast.literal_eval(pattern[1]))
        terms = [re.sub(r"^(\d+) <(=?) (.*)", r"\3 >\2 \1", term) for term in text.split(" && ")]
        bounds = [re.fullmatch(re.escape(subject) + r" ([<>])(=?) (\d+)", term) for term in terms]
        for bound in filter(None, bounds if subject and all(bounds) else []):
            number, margin = int(bound[3]), 0 if bound[2] else 1
            if bound[1] == ">":
                result[least] = max(number + margin, result.get(least, number))
            else:
                result[most] = min(number - margin, result.get(most, number))
    return result


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        rows = [Row(*line.split(" ")) for line in self.lines("kinds.txt")]
        self.rows = {row[:3]: row for row in rows}
        self.shapes = dict(line.split(" ", 1) for line in self.lines("shapes.txt"))

    def lines(self, name: str) -> list[str]:
        file = self.folder / name
        return file.read_text().splitlines() if file.exists() else []

    def add_shape(self, schema: Schema | None) -> str:
        """A shape is named after its content, so it is stored once, and a refresh touches only what has changed."""
        text = json.dumps(
            with_children(with_facts_of_rules(schema or {}), self.add_shape), sort_keys=True, separators=(",", ":")
        )
        name = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:6]
        if self.shapes.setdefault(name, text) != text:
            sys.exit(f"two shapes are both named {name}: make the names longer")
        return name

    def shapes_in_use(self) -> set[str]:
        used: set[str] = set()

        def visit(name: str) -> str:
            if name not in used:
                used.add(name)
                with_children(json.loads(self.shapes[name]), visit)
            return name

        for row in self.rows.values():
            visit(row.shape)
        return used

    def write(self) -> None:
        shapes = "".join(f"{name} {self.shapes[name]}\n" for name in sorted(self.shapes_in_use()))
        (self.folder / "shapes.txt").write_text(shapes)
        (self.folder / "kinds.txt").write_text("".join(" ".join(row) + "\n" for row in sorted(self.rows.values())))


def definitions(path: Path) -> Iterator[Schema]:
    """The `spec` of each CRD in a file, or in the files below a folder."""
    files = sorted(file for file in path.rglob("*") if file.suffix in (".yaml", ".yml")) if path.is_dir() else [path]
    for file in files:
        for document in yaml.load_all(file.read_bytes(), Loader):
            for item in document.get("items", [document]) if isinstance(document, dict) else []:
                if (item.get("apiVersion"), item.get("kind")) == (
                    "apiextensions.k8s.io/v1",
                    "CustomResourceDefinition",
                ):
                    yield item["spec"]


def word(text: str) -> str:
    if len(text.split()) != 1:
        raise argparse.ArgumentTypeError("it must be one word")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=word, help="its repository, such as cert-manager/cert-manager")
    parser.add_argument("release", type=word, help="the tag or commit that the CRDs are from")
    parser.add_argument("crds", type=Path, help="a file or a folder")
    parser.add_argument("--older", action="store_true", help="add only the versions that the tables lack")
    parser.add_argument("--tables", type=Path, default=TABLES, help="the folder to write to")
    arguments = parser.parse_args()

    versions = [
        (spec, version)
        for spec in definitions(arguments.crds)
        for version in spec.get("versions", [])
        if version.get("schema")
    ]
    if not versions:
        sys.exit(f"{arguments.crds} holds no CustomResourceDefinition with a schema")
    tables = Tables(arguments.tables)
    for spec, version in versions:
        key = (spec["names"]["kind"], spec["group"], version["name"])
        if not (arguments.older and key in tables.rows):
            status = "status" if "status" in (version.get("subresources") or {}) else "-"
            shape = tables.add_shape(version["schema"]["openAPIV3Schema"])
            tables.rows[key] = Row(*key, spec["scope"], status, shape, arguments.project, arguments.release)
    tables.write()


if __name__ == "__main__":
    main()
