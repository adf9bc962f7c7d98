"""The OpenAPI description, made from the same annotations that validate requests."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from starlette.responses import Response

from ledger_gate import __version__
from ledger_gate.base.files import Json
from ledger_gate.web.access import Access
from ledger_gate.web.endpoint import Endpoint
from ledger_gate.web.errors import Problem

_REFERENCE = "#/components/schemas/{name}"


def describe(endpoints: Sequence[Endpoint]) -> Json:
    models = [Problem, *(model for one in endpoints for model in _models(one).values())]
    found, components = msgspec.json.schema_components(models, ref_template=_REFERENCE)
    schemas = iter(found)
    problem = next(schemas)
    paths: Json = {}
    for endpoint in endpoints:
        own = {role: next(schemas) for role in _models(endpoint)}
        operation = _operation(endpoint, own, components)
        operation["responses"]["default"] = {"description": "An error", **_content(problem)}
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "ledger-gate", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _models(endpoint: Endpoint) -> dict[str, Any]:
    return {
        role: model
        for role in ("query", "body", "return")
        if (model := endpoint.described.get(role) or endpoint.types.get(role))
        and model not in (bytes, Response)
    }


def _operation(endpoint: Endpoint, schemas: dict[str, Json], components: Json) -> Json:
    summary, _, more = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    operation: Json = {
        "operationId": re.sub(r"\W+", "_", endpoint.method.lower() + endpoint.path).strip("_"),
        "summary": summary,
        "description": f"{endpoint.unavailable or more}\n\n{endpoint.access.value}".strip(),
        "security": [] if endpoint.access is Access.PUBLIC else [{"bearer": []}],
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"{(\w+)}", endpoint.path)
        ],
        "responses": {"200": {"description": "Success"}},
    }
    if "query" in schemas:
        query = components[schemas["query"]["$ref"].rpartition("/")[2]]
        operation["parameters"] += (
            {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
            for name, schema in query["properties"].items()
        )
    if "body" in schemas:
        operation["requestBody"] = {"required": True, **_content(schemas["body"])}
    if "return" in schemas:
        operation["responses"]["200"] |= _content(schemas["return"])
    return operation


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
