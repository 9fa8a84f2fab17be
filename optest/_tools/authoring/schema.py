"""The spec format as a JSON Schema, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from optest._spec.model import Count, Like, Spec


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def spec_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_Untitled)
    sections = schema["$defs"]
    # Validators read these mappings, so pydantic does not know of them.
    for model, key, owners in (Like, "dtype", ("Input", "Output", "Tensor")), (Count, "lengths", ("Tensor",)):
        sections[model.__name__] = model.model_json_schema(schema_generator=_Untitled)
        for owner in owners:
            mapping = {"if": {"type": "object"}, "then": {"$ref": f"#/$defs/{model.__name__}"}}
            sections[owner]["properties"][key] |= mapping
    for section in (schema, *sections.values()):
        section["patternProperties"] = {"^x-": {"description": "Free for your own use, such as anchors."}}
        for key in section["properties"].values():
            if key.get("default", True) is None:
                del key["default"]
    # A file that is extended may lack any key, and one that extends another may only add to an attr.
    schema["if"] = {"required": ["op"], "not": {"required": ["extends"]}}
    schema["then"] = {"required": ["cases"]}
    del schema["required"], sections["Attr"]["required"]
    for name in ("Input", "Output"):
        sections[name]["type"] = ["object", "null"]
    sections["Tensor"] = {"anyOf": [sections["Tensor"]["properties"]["shape"], sections["Tensor"]]}
    return {"$schema": _Untitled.schema_dialect, **schema, "title": "An optest spec"}
