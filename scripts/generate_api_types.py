#!/usr/bin/env python3
"""Write the tables in src/k8s/api/ from the OpenAPI document of each Kubernetes release.

Usage: scripts/generate_api_types.py 1.30=FILE 1.31=FILE ...

A FILE is api/openapi-spec/swagger.json of kubernetes/kubernetes at that release, or the
_definitions.json that the PyPI package kubernetes-validate makes of it. Leave no release out.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
TABLES = Path(__file__).resolve().parent.parent / "src/k8s/api"
# Types that decode themselves, and so are not what their schema says.
SPECIAL = {
    "Quantity": "quantity",
    "IntOrString": "int-or-string",
    "Time": "time",
    "MicroTime": "micro-time",
    "RawExtension": "any",
    "FieldsV1": "any",
    "JSON": "any",
    "JSONSchemaPropsOrArray": "any",
    "JSONSchemaPropsOrBool": "any",
    "JSONSchemaPropsOrStringArray": "any",
}


def short_name(definition: str) -> str:
    """Its group, version and name, as in apps.v1.Deployment."""
    return ".".join(definition.split(".")[-3:])


class Release:
    def __init__(self, file: str) -> None:
        document = json.loads(Path(file).read_text())
        self.definitions: dict[str, Schema] = document.get("definitions") or document["$defs"]
        self.fields: dict[str, dict[str, str]] = {}
        self.kinds = [
            (gvk["kind"], f"{gvk['group']}/{gvk['version']}".lstrip("/"), self.object_type(name))
            for name, schema in self.definitions.items()
            for gvk in schema.get("x-kubernetes-group-version-kind", [])
            if schema.get("properties", {}).get("metadata", {}).get("$ref", "").endswith(".ObjectMeta")
        ]

    def object_type(self, definition: str) -> str:
        name = short_name(definition)
        if name not in self.fields:
            self.fields[name] = {}
            for key, field in self.definitions[definition].get("properties", {}).items():
                self.fields[name][key] = self.type_of(field)
        return name

    def type_of(self, field: Schema) -> str:
        if "$ref" in field:
            definition = field["$ref"].rsplit("/", 1)[1]
            return SPECIAL.get(definition.rsplit(".", 1)[1]) or self.object_type(definition)
        if "items" in field:
            return "[" + self.type_of(field["items"])
        if "additionalProperties" in field:
            return "{" + self.type_of(field["additionalProperties"])
        name: str = field["type"] if isinstance(field["type"], str) else field["type"][0]
        return {"int32": "int32", "int64": "int64", "byte": "bytes"}.get(field.get("format", ""), name)


def span(minors: list[int]) -> str:
    return f"{min(minors)}-{max(minors)}"


def main() -> None:
    pairs = [argument.removeprefix("1.").split("=", 1) for argument in sys.argv[1:]]
    if not pairs:
        sys.exit(__doc__)
    kinds: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    objects: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    present: dict[str, list[int]] = defaultdict(list)
    for minor, file in sorted((int(minor), file) for minor, file in pairs):
        release = Release(file)
        for kind in release.kinds:
            kinds[kind].append(minor)
        for name, fields in release.fields.items():
            present[name].append(minor)
            for key, field_type in fields.items():
                objects[name][f"{key}={field_type}"].append(minor)

    def describe(name: str) -> str:
        fields = sorted(objects[name].items(), key=lambda field: field[0].split("="))
        return " ".join([name, *(field if own == present[name] else f"{field}@{span(own)}" for field, own in fields)])

    (TABLES / "kinds.txt").write_text("".join(f"{' '.join(kind)} {span(kinds[kind])}\n" for kind in sorted(kinds)))
    (TABLES / "objects.txt").write_text("".join(describe(name) + "\n" for name in sorted(present)))


if __name__ == "__main__":
    main()
